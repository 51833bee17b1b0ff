#include "planner/plot.h"

#include "planner/judge.h"

void plot_add(struct plot *plot, uint32_t node, bool is_launched)
{
    id_vec *nodes = is_launched ? &plot->launched : &plot->existing;
    while (plot->is_own.len <= node)
        PUSH(plot->arena, plot->is_own, false);
    plot->is_own.at[node] = true;
    PUSH(plot->arena, *nodes, node);
}

void plot_keep(struct plot *plot, struct draft *draft, struct score before)
{
    struct kept_move move = {.more_cost = draft->score.cost - before.cost,
                             .more_unmet = draft->score.unmet - before.unmet,
                             .places_more = placement_gain(draft, 0) > 0};
    draft_save(draft, 0, plot->arena, &move.changes);
    EACH (change, move.changes)
        if (change->kind == CHANGE_CLAIM)
            plot_add(plot, change->node, true);
    PUSH(plot->arena, plot->kept, move);
}
