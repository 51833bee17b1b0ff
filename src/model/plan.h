/* What the planner decides. All of it lives in the arena that the planner was given, and in the
 * cluster. */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "model/cluster.h"

enum step_op {
    STEP_LAUNCH,
    STEP_BIND,
};

/* A node that exists, or that the plan launches. The existing ones come first, in the cluster's
 * order. */
struct plan_node {
    const char *name;
    money price;
    bool estimated;
    uint32_t pods; /* after the plan, without DaemonSet and static pods */

    /* Of a launch only. */
    const struct pool *pool;
    const struct instance_type *type;
    const struct offering *offering;
    label_list labels; /* left to the plan by the pool */
};

struct step {
    enum step_op op;
    uint32_t node;
    uint32_t pod;
};

struct unplaced {
    uint32_t pod;
    const char *message; /* kube-scheduler's, and then why no node can be launched */
};

struct utilisation {
    sym resource;
    double requested;
    double allocatable;
};

struct plan {
    money cost_before;
    money cost_after;
    uint32_t nodes_before;
    uint32_t nodes_after;
    uint32_t placed;
    VEC(struct plan_node) nodes;
    VEC(struct step) steps;
    VEC(struct unplaced) unplaced;
    VEC(struct utilisation) utilisation; /* of the whole cluster, after the plan */
    VEC(struct notice) warnings;         /* the cluster's, and the planner's */
};

const char *step_op_name(enum step_op op);

#endif
