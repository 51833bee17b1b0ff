/* Names the pod for each operation, which until now has only had a class. Among the pods that would
 * do, it takes one with few siblings on the node that it goes to. */
#ifndef PLANNER_SEQUENCE_POD_ASSIGNMENT_H
#define PLANNER_SEQUENCE_POD_ASSIGNMENT_H

#include "planner/sequence/actions.h"

/* Sets every operation's `pod`. `replay` has had the batches carried out. */
void assign_pods(struct solution *replay, batch_vec batches);

#endif
