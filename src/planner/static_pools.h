/* The launches that bring static pools up to their replicas, whether or not any pod needs them. */
#ifndef PLANNER_STATIC_POOLS_H
#define PLANNER_STATIC_POOLS_H

#include "model/plan.h"
#include "model/policy.h"

/* Returns whether any pool is short. If not, `plan` is left alone. */
bool fill_static_pools(const struct cluster *cluster, const struct policy *policy,
                       struct arena *arena, struct plan *plan);

#endif
