/* Shares scarce room out by rank: each stretch of the line that fits is placed as one batch. */
#ifndef PLANNER_PACK_RATIONING_H
#define PLANNER_PACK_RATIONING_H

#include "planner/solution/effort.h"

/* No pod of `classes` may have a node yet. */
void place_in_line(struct solution *solution, id_vec classes, const struct budget *budget);

#endif
