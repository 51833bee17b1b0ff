/* The bound from whole pods: the cheapest cover by fractions of nodes that are each legally filled,
 * found by column generation. It holds wherever the work runs out. */
#ifndef PLANNER_BOUND_PATTERNS_H
#define PLANNER_BOUND_PATTERNS_H

#include "planner/bound/relaxation.h"

/* Starts from `values` that prove `known`, and returns no less. */
double pattern_bound(struct arena *arena, const struct relaxation *relaxation, const double *values,
                     double known, uint64_t work);

struct cover {
    pattern_vec patterns; /* those that are used; none if the LP fails */
    uint64_t work;
};

/* The cheapest cover that it finds, with no proof. Starts from `values`, and improves them. */
struct cover pattern_cover(struct arena *arena, const struct relaxation *relaxation, double *values,
                           uint64_t work);

#endif
