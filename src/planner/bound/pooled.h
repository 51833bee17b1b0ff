/* The bound from resources alone, as if machines came in fractions. It is quick at any size, and
 * near the truth where pods are small. */
#ifndef PLANNER_BOUND_POOLED_H
#define PLANNER_BOUND_POOLED_H

#include "planner/bound/relaxation.h"

/* Sets `values`, by kind, to those that prove it. */
double pooled_bound(struct arena *arena, const struct relaxation *relaxation, double *values);

#endif
