/* The most valuable set of items within a weight. */
#ifndef BASE_KNAPSACK_H
#define BASE_KNAPSACK_H

#include "base/vec.h"

struct knapsack_item {
    uint32_t weight;
    double value;
};

/* Returns which items to take, in `arena`. Exact, unless that would take more than about ten
 * million steps; then it takes them by value for weight. */
bool *knapsack_choose(struct arena *arena, const struct knapsack_item *items, size_t count,
                      uint64_t capacity);

#endif
