/* Turns any values of pods into a bound, so that no solver has to be trusted.
 *
 * If no offer can hold pods worth more than its price, launches cost at least what their pods are
 * worth. An existing node lowers that sum by at most what it can hold beyond its own price. Values
 * that are too high for some offer are first scaled down, for the kinds that it can hold. */
#ifndef PLANNER_BOUND_PROOF_H
#define PLANNER_BOUND_PROOF_H

#include "planner/bound/relaxation.h"

/* `values` is by kind, and never negative. `worth` is by bin: no less than what one can hold. */
double proven_by(const struct relaxation *relaxation, const double *values, const double *worth);

#endif
