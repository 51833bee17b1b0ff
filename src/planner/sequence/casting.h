/* Names the pod for each deed, which until now has only had a class. Among the pods that would do,
 * it takes one with few siblings on the node that it goes to. */
#ifndef PLANNER_SEQUENCE_CASTING_H
#define PLANNER_SEQUENCE_CASTING_H

#include "planner/sequence/actions.h"

/* Sets every deed's `pod`. `replay` has had the batches carried out. */
void cast_pods(struct draft *replay, batch_vec batches);

#endif
