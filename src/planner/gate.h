/* The last check before a controller acts. Plans are made ahead, on nodes that are still to come
 * and in a cluster that goes on changing; the gate tells which of their placements are legal now.
 */
#ifndef PLANNER_GATE_H
#define PLANNER_GATE_H

#include "model/cluster.h"
#include "model/policy.h"
#include "planner/lanes.h"

enum clearance {
    CLEARANCE_REFUSED,
    CLEARANCE_LATER, /* spread, affinity or its gang needs other pods to land first */
    CLEARANCE_AFTER_VOLUMES,
    CLEARANCE_GIVEN,
};

/* What an unbound claim needs before its pod can be bound. */
struct volume_order {
    struct object_key claim;
    sym volume; /* to reserve for it; SYM_EMPTY to have one made */
};

/* One pending pod, and the node that it is meant for. */
struct passage {
    uint32_t pod;
    uint32_t node;
    uint32_t predecessor; /* in a move: the running pod that goes first, or NONE */
    bool under_way;       /* in a move: it is too late to ask */
    /* The answer. */
    enum clearance clearance;
    struct lane_place place;
    VEC(struct volume_order) orders; /* those that are not under way already */
};

typedef VEC(struct passage) passage_vec;

/* Returns the passages that are cleared, in a legal order. */
id_vec gate_binds(const struct cluster *cluster, const struct policy *policy, passage_vec passages,
                  struct arena *arena);

/* Clears the evictions whose successors would be admitted, at most one of each lane. Those that are
 * under way must come first. */
void gate_moves(const struct cluster *cluster, const struct policy *policy, passage_vec passages);

#endif
