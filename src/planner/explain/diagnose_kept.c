#include "planner/explain/diagnose.h"

#include "planner/draft/judge.h"
#include "planner/pack/place.h"
#include "planner/pack/purchase.h"

static uint32_t pod_of_class_on(const struct problem *problem, uint32_t class, uint32_t node)
{
    EACH (pod, problem->protection.nodes[node].pods)
        if (problem->class_of[*pod] == class)
            return *pod;
    return problem->classes.at[class].pods.at[0];
}

/* Whether the pod is refused somewhere for more than lack of room. */
static bool is_constrained(struct draft *draft, uint32_t class)
{
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++)
        if (draft_node(draft, node)->open &&
            (draft->problem->policy->replace || !node_is_launched(&draft->occupancy, node)) &&
            class_fits_node(&draft->occupancy, draft_class(draft, class), node))
            return true;
    return draft->problem->cluster->pools.len && draft->problem->policy->replace;
}

static struct hold hold_of_homeless(struct draft *draft, uint32_t class, uint32_t node,
                                    struct arena *arena)
{
    const uint32_t pod = pod_of_class_on(draft->problem, class, node);
    if (!is_constrained(draft, class))
        return (struct hold){HOLD_NOTHING_CHEAPER, pod, 0,
                             arena_format(arena, "no other node has room for pod %s, and %s",
                                          key_format(arena, draft->problem->cluster,
                                                     draft->problem->cluster->pods.at[pod].key),
                                          draft->problem->policy->replace
                                              ? "there is no pool to launch from"
                                              : "--no-replace launches none")};
    return (struct hold){HOLD_FITS_NOWHERE, pod, 0, diagnose_unplaced(draft, class, arena)};
}

static money launched_price_since(const struct draft *draft, size_t mark)
{
    money price = 0;
    for (size_t i = mark; i < draft->journal.len; i++) {
        const struct change *change = &draft->journal.at[i];
        if (change->kind != CHANGE_ADD && change->kind != CHANGE_CLAIM &&
            node_is_launched(&draft->occupancy, change->node))
            price +=
                (change->kind == CHANGE_OPEN ? 1 : -1) * site_cost(draft->problem, change->subject);
    }
    return price;
}

/* What forbids the way to an end state that would pay. The node itself is closed. */
static struct hold hold_of_order(struct draft *draft, uint32_t node, const char *saving,
                                 struct arena *arena)
{
    const struct amount *limit = occupancy_exceeded_limit(&draft->occupancy, node);
    if (limit)
        return (struct hold){HOLD_POOL_LIMIT, NONE, 0,
                             arena_format(arena, "%s %s",
                                          amount_format(arena, limit->resource, limit->value),
                                          name_of(draft->problem->cluster, limit->resource))};
    EACH (entry, draft_node(draft, node)->entries) {
        const struct pod_class *class = draft_class(draft, entry->class);
        if (entry->home && class->role == ROLE_MOVABLE && (class->seeks.len || class->is_sought))
            return (struct hold){HOLD_AFFINITY, pod_of_class_on(draft->problem, entry->class, node),
                                 0, NULL};
    }
    return (struct hold){HOLD_NO_SAFE_ORDER, NONE, 0, saving};
}

/* Every pod of the node has found another home since `mark`. */
static struct hold hold_of_price(struct draft *draft, uint32_t node, size_t mark,
                                 struct score before, struct arena *arena)
{
    const struct policy *policy = draft->problem->policy;
    const money price = draft->problem->cluster->nodes.at[node].price + policy->node_fee,
                elsewhere = launched_price_since(draft, mark);
    const size_t evictions = (size_t)(draft->score.evictions - before.evictions);
    const bool pays =
        draft->score.stale < before.stale ||
        (draft->score.cost < before.cost && draft->score.fallback <= before.fallback + 0.5);
    const char *saving =
        arena_format(arena, "emptying it would save $%.4f an hour for %zu eviction%s",
                     money_units(price - elsewhere), evictions, plural(evictions));
    if (pays && (uint64_t)draft->score.evictions > policy->max_evictions)
        return (struct hold){HOLD_EVICTION_LIMIT, NONE, 0,
                             arena_format(arena, "emptying it would take %zu eviction%s", evictions,
                                          plural(evictions))};
    if (pays)
        return hold_of_order(draft, node, saving, arena);
    if (elsewhere < price && draft->score.unmet > before.unmet)
        return (struct hold){HOLD_PREFERENCES, NONE, 0, saving};
    if (elsewhere < price && draft->score.cost < before.cost)
        return (struct hold){HOLD_NOTHING_CHEAPER, NONE, 0,
                             "only a pool of lower weight is cheaper"};
    if (elsewhere < price)
        return (struct hold){HOLD_NOT_WORTH_IT, NONE, 0, saving};
    return (struct hold){
        HOLD_NOTHING_CHEAPER, NONE, 0,
        arena_format(arena, "it costs $%.4f an hour, and new nodes for its pods would cost $%.4f",
                     money_units(price), money_units(elsewhere))};
}

struct hold diagnose_kept(struct draft *draft, uint32_t node, struct arena *arena)
{
    const struct purchase_terms terms = {
        .style = STYLE_PLAIN, .breadth = 1, .cost_limit = INT64_MAX, .zone = NONE};
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const size_t mark = draft_mark(draft);
    const struct score before = draft->score;
    uint32_t homeless = NONE;
    id_vec classes = {0};

    draft_lift_placeable(draft, node, &classes);
    draft_close(draft, node);
    draft->occupancy.strictness = CHECK_AHEAD;
    EACH (class, classes)
        place_class_quickly(draft, *class);
    purchase(draft, classes, &terms);
    draft->occupancy.strictness = CHECK_SETTLED;
    EACH (class, classes)
        if (draft->loose[*class] > 0)
            homeless = *class;
    const struct hold hold = homeless == NONE ? hold_of_price(draft, node, mark, before, arena)
                                              : hold_of_homeless(draft, homeless, node, arena);
    draft->occupancy.strictness = CHECK_EXACT;
    draft_undo(draft, mark);
    arena_rewind(&draft->scratch, scratch);
    return hold;
}
