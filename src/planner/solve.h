/* The search from end to end, for a cluster as it stands. */
#ifndef PLANNER_SOLVE_H
#define PLANNER_SOLVE_H

#include "model/plan.h"
#include "model/policy.h"

/* Where a safeguard on purchases would leave a pod without a node, the pod is placed without it. */
void solve(const struct cluster *cluster, const struct policy *policy, struct arena *arena,
           struct plan *plan);

#endif
