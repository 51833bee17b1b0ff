/* How much of a consolidation would happen under kube-scheduler, which follows no plan. */
#ifndef PLANNER_EXPLAIN_UNAIDED_H
#define PLANNER_EXPLAIN_UNAIDED_H

#include "planner/sequence/actions.h"

/* Rehearses the batches in turn on a solution of its own: launches their nodes, and drains each
 * node that is to go, every pod taking the emptiest node that admits it. Sets `stuck[n]` for each
 * node that cannot be emptied that way. */
void rehearse_unaided(const struct solution *like, batch_vec batches, bool *stuck);

#endif
