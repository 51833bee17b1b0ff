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
    amount_list capacity;
};

/* `pods` are the keys of the pending pods that it is for. All of it lives in `arena`. */
struct order order_make(struct arena *arena, struct runtime *runtime, const struct cluster *cluster,
                        const struct plan_node *launch, key_vec pods);

#endif
