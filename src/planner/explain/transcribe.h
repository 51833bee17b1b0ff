/* Writes the actions down as a plan. */
#ifndef PLANNER_EXPLAIN_TRANSCRIBE_H
#define PLANNER_EXPLAIN_TRANSCRIBE_H

#include "model/plan.h"
#include "planner/sequence/actions.h"

/* `replay` has had the batches carried out, and their pods are named. */
void transcribe(struct solution *replay, batch_vec batches, struct arena *arena, struct plan *plan);

#endif
