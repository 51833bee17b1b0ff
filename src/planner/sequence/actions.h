/* Splits a plan's deeds into actions that do not depend on each other, best value first. */
#ifndef PLANNER_SEQUENCE_ACTIONS_H
#define PLANNER_SEQUENCE_ACTIONS_H

#include "planner/sequence/works.h"

struct batch {
    deed_vec deeds;
    money gain;     /* in the plan's objective */
    bool dependent; /* it is legal only after the batches before it */
};

typedef VEC(struct batch) batch_vec;

/* `deeds` are in a legal order. `replay` starts in the cluster's present state, and ends with the
 * batches carried out. A batch that only loses money is left out. */
batch_vec split_into_actions(struct draft *replay, deed_vec deeds, struct arena *arena);

#endif
