/* Splits a plan's operations into actions that do not depend on each other, best value first. */
#ifndef PLANNER_SEQUENCE_ACTIONS_H
#define PLANNER_SEQUENCE_ACTIONS_H

#include "planner/sequence/works.h"

struct batch {
    operation_vec operations;
    money gain;     /* in the plan's objective */
    bool dependent; /* it is legal only after the batches before it */
};

typedef VEC(struct batch) batch_vec;

/* `operations` are in a legal order. `replay` starts in the cluster's present state, and ends with
 * the batches carried out. A batch that only loses money is left out. */
batch_vec split_into_actions(struct solution *replay, operation_vec operations,
                             struct arena *arena);

#endif
