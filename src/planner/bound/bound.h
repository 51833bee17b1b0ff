/* A proof of how cheap the cluster could be at best. */
#ifndef PLANNER_BOUND_BOUND_H
#define PLANNER_BOUND_BOUND_H

#include "planner/draft/draft.h"

/* No legal plan whose end state holds the same pods as `draft` costs less, in prices alone. */
money lower_bound(const struct draft *draft, uint64_t work);

#endif
