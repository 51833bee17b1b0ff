/* How hard the search tries. Effort is counted in work, not in seconds, so that the same input
 * gives the same plan on any machine. */
#ifndef PLANNER_SOLUTION_EFFORT_H
#define PLANNER_SOLUTION_EFFORT_H

#include "planner/solution/solution.h"

struct budget {
    size_t breadth;       /* machines tried for each node of the first solution */
    uint64_t rationing;   /* work for finding which pods get scarce room */
    uint64_t fruitless;   /* how much of that may go by without one more pod being placed */
    uint64_t improvement; /* work for making the launches cheaper */
    uint64_t consolidation;
    uint64_t diving;
    uint64_t scattering;
    uint64_t proof;    /* work for the lower bound */
    uint32_t patience; /* tries without any gain before that stops, on a small cluster */
};

struct budget budget_for(const struct problem *problem);

#endif
