#include "planner/improve/search.h"

#include "planner/draft/judge.h"
#include "planner/sequence/works.h"

void search_take_stock(struct search *search)
{
    struct draft *draft = search->draft;
    search->waiting.len = search->hosts.len = 0;
    EACH (class, search->pending)
        if (draft->loose[*class] > 0)
            PUSH(&draft->occupancy.arena, search->waiting, *class);
    for (uint32_t node = 0; node < draft->problem->sites.existing; node++)
        if (draft->notes.at[node].arrivals)
            PUSH(&draft->occupancy.arena, search->hosts, node);
    draft->work += (search->pending.len + draft->problem->sites.existing) / 4;
}

/* What the journal has touched. */
struct footprint {
    id_vec nodes;
    bool has_movers;
    bool is_delicate; /* so that the order of steps might matter */
};

static bool is_delicate_node(const struct draft *draft, uint32_t node)
{
    const uint32_t pool = draft_pool(draft, node);
    if (node_is_launched(&draft->occupancy, node) || !draft_node(draft, node)->open)
        return pool != NONE && draft->problem->cluster->pools.at[pool].limits.len;
    return draft->notes.at[node].departures > 0;
}

static struct footprint footprint_of(const struct search *search)
{
    struct draft *draft = search->draft;
    struct footprint footprint = {0};
    draft->mark_stamp++;
    EACH (change, draft->journal) {
        struct node_notes *notes = &draft->notes.at[change->node];
        if (change->kind == CHANGE_ADD) {
            const struct pod_class *class = draft_class(draft, change->subject);
            footprint.has_movers |= class->role == ROLE_MOVABLE;
            footprint.is_delicate |= class->is_sought || class->seeks.len;
        } else {
            footprint.has_movers |= !node_is_launched(&draft->occupancy, change->node);
        }
        if (notes->mark == draft->mark_stamp)
            continue;
        notes->mark = draft->mark_stamp;
        PUSH(&draft->scratch, footprint.nodes, change->node);
        footprint.has_movers |= group_of(&search->groups, change->node) != NONE;
        footprint.is_delicate |= is_delicate_node(draft, change->node);
    }
    return footprint;
}

/* Takes the group's changes back and makes them again, step by step with exact checks. */
static bool has_legal_order(struct search *search, id_vec nodes)
{
    struct draft *draft = search->draft;
    const enum strictness strictness = draft->occupancy.strictness;
    const id_vec closure = groups_closure(&search->groups, draft, nodes);
    const size_t mark = draft_mark(draft);
    struct works works = {.arena = &draft->scratch};
    deed_vec deeds = {0};
    EACH (node, closure)
        works_add(&works, draft, *node);
    works_revert(&works, draft);
    draft->occupancy.strictness = CHECK_EXACT;
    const bool legal = works_carry_out(&works, draft, &deeds) && !works.binds.len;
    draft->occupancy.strictness = strictness;
    draft_undo(draft, mark);
    return legal;
}

/* Whether a node that stays has lost a pod that may only leave with its node. */
static bool loosens_drain_only(const struct draft *draft, id_vec nodes)
{
    EACH (node, nodes) {
        if (!draft_node(draft, *node)->open || !draft->notes.at[*node].departures)
            continue;
        EACH (entry, draft_node(draft, *node)->entries)
            if (entry_departures(*entry) &&
                pod_is_drain_only(draft_class(draft, entry->class)->sample))
                return true;
    }
    return false;
}

bool search_commit(struct search *search, struct score before)
{
    struct draft *draft = search->draft;
    if ((uint64_t)draft->score.evictions > draft->problem->policy->max_evictions ||
        !changes_settled(draft, 0))
        return false;
    const struct footprint footprint = footprint_of(search);
    if (footprint.has_movers && loosens_drain_only(draft, footprint.nodes))
        return false;
    const bool delicate =
        search->groups.single || footprint.is_delicate || draft->score.layout != before.layout;
    if (footprint.has_movers && delicate && !has_legal_order(search, footprint.nodes))
        return false;
    if (footprint.has_movers)
        groups_join(&search->groups, draft, footprint.nodes);
    if (search->plot)
        plot_keep(search->plot, draft, before);
    draft_commit(draft);
    return true;
}

int search_compare(const struct search *search, struct score before)
{
    struct score after = search->draft->score;
    if (after.stale != before.stale)
        return COMPARE(after.stale, before.stale);
    after.cost += search->surcharge * (after.evictions - before.evictions);
    if (search->consolidating)
        after.fallback = MAX(after.fallback, before.fallback);
    return score_compare(after, before);
}

/* A little tightness may be given up, so that the search drifts across plateaus. */
static double tolerance(const struct draft *draft, const struct repack *move)
{
    return move->emptied.len
               ? 3e-4 * money_units(
                            site_cost(draft->problem, draft_node(draft, move->emptied.at[0])->site))
               : 0;
}

static enum outcome judge(struct search *search, const struct repack *move, struct score before)
{
    const int order = search_compare(search, before);
    const int gain = order <= 0 || move->waiting.len ? placement_gain(search->draft, 0) : -1;
    if (gain != 0)
        return gain > 0 ? OUTCOME_MORE_PLACED : OUTCOME_UNDONE;
    if (!search->groups.single && !move->may_shift && search->draft->score.layout != before.layout)
        return OUTCOME_UNDONE;
    if (move->least_saving && before.cost - search->draft->score.cost < move->least_saving)
        return OUTCOME_UNDONE;
    if (order != 0)
        return order < 0 ? OUTCOME_CHEAPER : OUTCOME_UNDONE;

    return search->draft->score.tightness >= before.tightness - tolerance(search->draft, move)
               ? OUTCOME_TIGHTER
               : OUTCOME_UNDONE;
}

enum outcome search_try(struct search *search, const struct repack *move)
{
    struct draft *draft = search->draft;
    const struct score before = draft->score;
    repack(draft, move);
    const enum outcome outcome = judge(search, move, before);
    if (outcome != OUTCOME_UNDONE && search_commit(search, before))
        return outcome;
    draft_undo(draft, 0);
    return OUTCOME_UNDONE;
}
