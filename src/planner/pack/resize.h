/* Changes a launched node's machine and keeps its pods. */
#ifndef PLANNER_PACK_RESIZE_H
#define PLANNER_PACK_RESIZE_H

#include "planner/solution/solution.h"

/* To the cheapest of its tier that holds them. Returns whether that is another. */
bool node_shrink(struct solution *solution, uint32_t node);

/* To this site, whatever it costs; or changes nothing. */
bool node_relaunch(struct solution *solution, uint32_t node, uint32_t site);

/* What it would cost more to hold a pod of `class` as well; -1 if no machine can. */
money node_growth_cost(struct solution *solution, uint32_t node, uint32_t class);

/* Grows the node and places that pod, or changes nothing. */
bool node_grow(struct solution *solution, uint32_t node, uint32_t class);

#endif
