/* One move of the search: empty a few nodes, and find their pods homes again. */
#ifndef PLANNER_REPACK_H
#define PLANNER_REPACK_H

#include "planner/draft.h"

enum {
    REPACK_MAX_NODES = 16
};

struct node_set {
    uint32_t at[REPACK_MAX_NODES];
    size_t len;
};

/* Does nothing if the set is full or has the node, or for NONE. */
void node_set_add(struct node_set *set, uint32_t node);

struct repack {
    struct node_set emptied;
    struct node_set receivers; /* keep their pods, and may take more */
    id_vec waiting;            /* classes with loose pods that should get a chance too */
    money cost_limit;          /* give up once the draft costs more */
};

/* Leaves its changes in the journal, for the caller to judge. Pods may be left loose. */
void repack(struct draft *draft, const struct repack *move);

#endif
