/* Prices for one node's resources, from the knapsack with pods in fractions. They only sharpen the
 * knapsack's bounds, which hold for any that are not negative. */
#ifndef PLANNER_BOUND_TOLLS_H
#define PLANNER_BOUND_TOLLS_H

#include "base/arena.h"

/* One kind of pod, on one node. */
struct piece {
    uint32_t kind;
    double value;
    double most;
    const double *needs; /* by resource */
    double weight;       /* its needs at the tolls */
    double density;
};

struct toll_problem {
    const struct piece *pieces;
    size_t count;
    const double *room;
    size_t resources;
};

/* Sets `tolls`, by resource, and returns the work done. */
uint64_t find_tolls(struct arena *scratch, struct toll_problem problem, double *tolls);

#endif
