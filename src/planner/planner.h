/* The planner: a pure function of a cluster and a policy. It does no I/O and reads no clock. */
#ifndef PLANNER_PLANNER_H
#define PLANNER_PLANNER_H

#include "model/plan.h"
#include "model/policy.h"

/* `cluster` must be resolved. The plan lives in `arena`, and points into the cluster. */
void make_plan(const struct cluster *cluster, const struct policy *policy, struct arena *arena,
               struct plan *plan);

#endif
