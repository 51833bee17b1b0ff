/* A proof of how cheap the cluster could be at best. */
#ifndef PLANNER_BOUND_BOUND_H
#define PLANNER_BOUND_BOUND_H

#include "planner/solution/solution.h"

/* No legal plan whose end state holds the same pods as `solution` costs less, in prices alone. */
money lower_bound(const struct solution *solution, uint64_t work);

#endif
