/* The nodes that one part of a parallel search may choose from, and the moves that it has kept. */
#ifndef PLANNER_IMPROVE_PLOT_H
#define PLANNER_IMPROVE_PLOT_H

#include "planner/draft/draft.h"

struct kept_move {
    change_vec changes;
    money more_cost;
    int64_t more_unmet;
    bool places_more;
};

struct node_lists {
    id_vec existing;
    id_vec launched; /* a node is listed again each time that it is launched */
};

struct plot {
    struct arena *arena;
    struct node_lists all;
    struct node_lists *by_pool;
    VEC(bool) is_own; /* by node; may be short */
    VEC(struct kept_move) kept;
};

static inline bool plot_has(const struct plot *plot, uint32_t node)
{
    return node < plot->is_own.len && plot->is_own.at[node];
}

void plot_init(struct plot *plot, struct arena *arena, const struct draft *draft);
void plot_add(struct plot *plot, const struct draft *draft, uint32_t node);

/* The nodes in the same pool as `node`, or all if it has none. */
const struct node_lists *plot_kin(const struct plot *plot, const struct draft *draft,
                                  uint32_t node);

/* Records the journal, which is about to be committed, and takes in the nodes that it launches. */
void plot_keep(struct plot *plot, struct draft *draft, struct score before);

#endif
