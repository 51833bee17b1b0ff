/* Places loose pods on the open nodes and buys nodes for the rest, heeding no rank. */
#ifndef PLANNER_PACK_BATCH_H
#define PLANNER_PACK_BATCH_H

#include "planner/solution/effort.h"

/* Returns whether all loose pods of `classes` got a node. */
bool place_batch(struct solution *solution, id_vec classes, const struct budget *budget);

/* Those of `classes` that have loose pods, in the scratch arena. */
id_vec still_loose(struct solution *solution, id_vec classes);

#endif
