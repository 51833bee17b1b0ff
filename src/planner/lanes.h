/* Which binds may be under way at once. Spread and affinity depend on the order in which pods
 * arrive, and requests that are sent together arrive in any order.
 *
 * Pods that can affect each other in that way share a lane. A lane is cut into waves: the pods of
 * one wave are legal in every order, once the waves before it have landed. */
#ifndef PLANNER_LANES_H
#define PLANNER_LANES_H

#include "constraints/occupancy.h"

struct lanes;

struct lane_place {
    uint32_t lane; /* NONE for a pod that no order concerns */
    uint32_t wave;
};

struct lanes *lanes_new(struct arena *arena, const struct problem *problem);
void lanes_free(struct lanes *lanes);

uint32_t lane_of(const struct lanes *lanes, uint32_t class);

/* Call it for each pod, in an order that is legal. */
struct lane_place lanes_add(struct lanes *lanes, uint32_t class, uint32_t node);

#endif
