/* The most that one node's pods can be worth, by branch and bound. */
#ifndef PLANNER_BOUND_KNAPSACK_H
#define PLANNER_BOUND_KNAPSACK_H

#include "planner/bound/relaxation.h"

struct knapsack {
    const struct relaxation *relaxation;
    const struct bin *bin;
    const double *values; /* by kind */
    double *dual_prices;  /* by resource; kept from one question about the bin to the next */
    uint64_t branches;    /* the most to try */
    double tolerance;     /* a branch that could gain no more than this share is not tried */
};

struct filling {
    double value;       /* the best found; 0 unless above the bin's price */
    const double *pods; /* by kind, if so */
    double ceiling;     /* no filling is worth more, however early the search stopped */
    bool is_cut_short;
    uint64_t work;
};

struct filling knapsack_solve(struct arena *arena, const struct knapsack *knapsack);

#endif
