#include "planner/polish/polish.h"

#include "planner/draft/judge.h"
#include "planner/improve/neighbourhood.h"

/* Costs this close count as equal. */
#define SAME_COST 0.001

static uint32_t busiest_launched(struct draft *draft)
{
    uint32_t busiest = NONE;
    for (uint32_t node = draft->problem->sites.existing; node < draft->occupancy.nodes.len; node++)
        if (draft_node(draft, node)->open &&
            (busiest == NONE || draft_node(draft, node)->pods > draft_node(draft, busiest)->pods))
            busiest = node;
    draft->work += (draft->occupancy.nodes.len - draft->problem->sites.existing) / 4;
    return busiest;
}

static money launched_cost(const struct draft *draft)
{
    money cost = 0;
    for (uint32_t node = draft->problem->sites.existing; node < draft->occupancy.nodes.len; node++)
        cost += draft_node(draft, node)->open
                    ? site_cost(draft->problem, draft_node(draft, node)->site)
                    : 0;
    return cost;
}

/* Repacks `node` and a few others under the draft's pod cap. */
static bool relieve(struct search *search, uint32_t node, struct score allowed)
{
    struct draft *draft = search->draft;
    const size_t mark = draft_mark(draft);
    struct repack move = repack_within(allowed.cost);
    choose_around(search, node, &move);
    move.drained.len = move.loosened.len = 0;
    repack(draft, &move);
    arena_reset(&draft->scratch);
    if (draft->score.cost <= allowed.cost && draft->score.unmet <= allowed.unmet &&
        draft->score.stale <= allowed.stale && draft->score.fallback <= allowed.fallback + 0.5 &&
        (search->groups.single || draft->score.layout == allowed.layout) &&
        placement_gain(draft, mark) >= 0 && changes_settled(draft, mark))
        return true;
    draft_undo(draft, mark);
    return false;
}

void even_out(struct search *search)
{
    struct draft *draft = search->draft;
    const struct budget *budget = &search->budget;
    struct score before = draft->score;
    const uint64_t limit = draft->work + budget->improvement / 12;
    struct score allowed = draft->score;
    draft->spares_accelerators = true;
    /* What pods were evicted to save is not spent again. */
    const money allowance =
        before.evictions ? 0 : (money)(SAME_COST * (double)launched_cost(draft));
    allowed.cost += allowance;
    uint32_t node = busiest_launched(draft);
    for (uint32_t idle = 0;
         node != NONE && idle < budget->patience / 4 && draft_has_time(draft, limit); idle++) {
        const int32_t most = draft_node(draft, node)->pods;
        if (most <= 1)
            break;
        /* Often aim well below, as one even split can be cheaper than a lopsided one. */
        draft->pod_cap =
            most - 1 -
            (rng_chance(&draft->rng, 0.5) ? (int32_t)rng_below(&draft->rng, (size_t)most / 2) : 0);
        if (!relieve(search, node, allowed))
            continue;
        idle = 0;
        allowed.cost = MIN(allowed.cost, draft->score.cost + allowance);
        node = busiest_launched(draft);
        /* A change is kept only once it has lowered the peak. */
        if (node != NONE && draft_node(draft, node)->pods >= most)
            continue;
        draft->pod_cap = INT32_MAX;
        if (!search_commit(search, before))
            break;
        before = draft->score;
    }
    draft_undo(draft, 0);
    draft->pod_cap = INT32_MAX;
}
