/* Finds room on the nodes that exist for a batch of pending pods, and promises it to them. */
#ifndef CONTROLLER_SCHEDULING_ROUND_H
#define CONTROLLER_SCHEDULING_ROUND_H

#include "controller/scheduling/conditions.h"

/* Plans every fresh pod. Those that fit nowhere are parked. */
void round_plan(struct runtime *runtime, struct conditions *conditions);

/* The policy of all that the scheduler asks: quick, and about existing nodes only. */
struct policy round_policy(const struct runtime *runtime);

#endif
