/* Adds to a plan why pods stay unplaced, why nodes stay, which preferences are unmet, and what was
 * not understood. */
#ifndef PLANNER_EXPLAIN_ACCOUNT_H
#define PLANNER_EXPLAIN_ACCOUNT_H

#include "model/plan.h"
#include "planner/sequence/actions.h"

/* `replay` is in the plan's end state. */
void account_for_the_rest(struct solution *replay, batch_vec batches, struct arena *arena,
                          struct plan *plan);

#endif
