/* The Machine object for one of a plan's launches. */
#ifndef CONTROLLER_MACHINES_ORDER_H
#define CONTROLLER_MACHINES_ORDER_H

#include "controller/runtime.h"
#include "model/plan.h"

typedef VEC(const char *) key_vec;

struct order {
    const char *name;
    const char *json;
    const char *pool;
    const char *description; /* "m5.large (on-demand, us-east-1a)" */
    amount_list capacity;    /* the most that it may turn out to have */
};

/* One of a plan's launches, and what it is for. */
struct planned_launch {
    const struct cluster *cluster;
    const struct plan *plan;
    const struct plan_node *node;
    key_vec pods; /* those that are pending */
    bool replaces_drifted;
};

/* All of it lives in `arena`. */
struct order order_make(struct arena *arena, struct runtime *runtime,
                        const struct planned_launch *wanted);

#endif
