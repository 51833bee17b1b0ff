/* What a set of pods asks for, in all and in proportion. */
#ifndef PLANNER_MARKET_APPETITE_H
#define PLANNER_MARKET_APPETITE_H

#include "constraints/problem.h"

struct appetite {
    size_t resources;
    double *total; /* by resource */
    /* At e * resources + r, for e up to the pod slots: the most of r that any pod takes for a unit
     * of e. Infinite if one takes r without e. */
    double *ratios;
};

struct appetite appetite_new(struct arena *arena, size_t resources);

/* `needs` is by resource, for one pod. */
void appetite_add(struct appetite *appetite, const double *needs, double pods);

/* Room that no mix of the pods could use, such as the CPUs of a tiny machine, does not count.
 * `room` is by resource. */
double usable_room(const struct appetite *appetite, const double *room, size_t resource);

#endif
