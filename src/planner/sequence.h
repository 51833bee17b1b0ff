/* Turns an end state into steps. It starts again from the cluster as it is and checks every step
 * exactly, so a plan is legal whatever the search has assumed. */
#ifndef PLANNER_SEQUENCE_H
#define PLANNER_SEQUENCE_H

#include "planner/draft.h"

/* `replay` is a new draft with CHECK_EXACT; its journal becomes the steps. Pods that cannot reach
 * their place in `target`, or had none, go wherever else they can. Returns false if that happened
 * to any, or if a launched node stayed empty. */
bool sequence(const struct draft *target, struct draft *replay);

#endif
