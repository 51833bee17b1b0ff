#include "planner/improve/plot.h"

#include "planner/draft/judge.h"

void plot_init(struct plot *plot, struct arena *arena, const struct draft *draft)
{
    *plot = (struct plot){
        .arena = arena,
        .by_pool = NEW_ARRAY(arena, struct node_lists, draft->problem->cluster->pools.len)};
}

static void list_node(struct arena *arena, struct node_lists *lists, uint32_t node,
                      bool is_launched)
{
    id_vec *nodes = is_launched ? &lists->launched : &lists->existing;
    PUSH(arena, *nodes, node);
}

const struct node_lists *plot_kin(const struct plot *plot, const struct draft *draft, uint32_t node)
{
    const uint32_t pool = draft_pool(draft, node);
    return pool == NONE ? &plot->all : &plot->by_pool[pool];
}

void plot_add(struct plot *plot, const struct draft *draft, uint32_t node)
{
    const bool is_launched = node_is_launched(&draft->occupancy, node);
    const uint32_t pool = draft_pool(draft, node);
    while (plot->is_own.len <= node)
        PUSH(plot->arena, plot->is_own, false);
    plot->is_own.at[node] = true;
    list_node(plot->arena, &plot->all, node, is_launched);
    if (pool != NONE)
        list_node(plot->arena, &plot->by_pool[pool], node, is_launched);
}

void plot_keep(struct plot *plot, struct draft *draft, struct score before)
{
    struct kept_move move = {.more_cost = draft->score.cost - before.cost,
                             .more_unmet = draft->score.unmet - before.unmet,
                             .places_more = placement_gain(draft, 0) > 0};
    draft_save(draft, 0, plot->arena, &move.changes);
    EACH (change, move.changes)
        if (change->kind == CHANGE_CLAIM)
            plot_add(plot, draft, change->node);
    PUSH(plot->arena, plot->kept, move);
}
