#include "report/digest.h"

struct ledger {
    struct interner names;
    share_vec shares;
};

static void enter(struct ledger *ledger, const char *name, money price)
{
    uint32_t id;
    if (intern_new(&ledger->names, name, strlen(name), &id))
        PUSH(ledger->names.arena, ledger->shares, (struct share){.name = name, .order = id});
    ledger->shares.at[id].nodes++;
    ledger->shares.at[id].cost += price;
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->order, b->order);
}

share_vec rank_blockers(struct arena *arena, const struct cluster *cluster, const struct plan *plan)
{
    struct ledger ledger = {.names.arena = arena};
    for (size_t i = 0; i < plan->nodes_before; i++) {
        const struct plan_node *node = &plan->nodes.at[i];
        const char *blocker =
            node->removed
                ? NULL
                : hold_describe(arena, cluster, &cluster->nodes.at[i], &node->holds.at[0]).blocker;
        if (blocker)
            enter(&ledger, blocker, node->price);
    }
    SORT(ledger.shares, compare_shares);
    return ledger.shares;
}

share_vec rank_removals(struct arena *arena, const struct cluster *cluster, const struct plan *plan)
{
    struct ledger ledger = {.names.arena = arena};
    for (size_t i = 0; i < plan->nodes_before; i++) {
        const sym group = cluster->nodes.at[i].group;
        if (plan->nodes.at[i].removed)
            enter(&ledger, group == NONE ? "" : name_of(cluster, group), plan->nodes.at[i].price);
    }
    SORT(ledger.shares, compare_shares);
    return ledger.shares;
}

const char *removal_reason(const struct plan_node *node)
{
    if (node->staleness != STALE_NOT)
        return node->staleness == STALE_EXPIRED ? "Expired" : "Drifted";
    return node->was_empty ? "Empty" : "Underutilized";
}
