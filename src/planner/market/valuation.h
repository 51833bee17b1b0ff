/* What each pod is worth: the cost of its requests if machines came in fractions. A node is well
 * bought when its pods are worth about what it costs. Values steer the search and decide nothing.
 */
#ifndef PLANNER_MARKET_VALUATION_H
#define PLANNER_MARKET_VALUATION_H

#include "planner/market/market.h"

struct valuation {
    double *of_class;           /* in units of price */
    const double **unit_prices; /* by class, then by resource */
};

void valuation_init(struct valuation *valuation, struct arena *arena, const struct problem *problem,
                    const struct market *market);

#endif
