/* Sets of sites between which no pod could move, such as the pools of teams that keep to their own.
 * Each has its own bound, and the bounds add up. */
#ifndef PLANNER_BOUND_ISLANDS_H
#define PLANNER_BOUND_ISLANDS_H

#include "planner/solution/solution.h"

struct islands {
    const uint32_t *of_site;
    uint32_t count;
};

/* Island 0 has the sites that suit none of the pods on the solution's nodes. */
struct islands find_islands(struct arena *arena, const struct solution *solution);

/* Pods that some plan could put on another node. */
static inline bool class_is_cargo(const struct pod_class *class)
{
    return class_has_checks(class) && !class->is_agent;
}

#endif
