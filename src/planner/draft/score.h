/* Changes a draft's occupancy and keeps its score and notes in step. These neither check nor
 * journal, so they are for draft.c alone. */
#ifndef PLANNER_DRAFT_SCORE_H
#define PLANNER_DRAFT_SCORE_H

#include "planner/draft/draft.h"

/* Counts the node's own cost in (1) or out (-1). */
void score_node(struct draft *draft, uint32_t node, int32_t sign);

/* A negative count lifts pods. */
void score_add_pods(struct draft *draft, uint32_t class, uint32_t node, int32_t count);

void score_switch_node(struct draft *draft, uint32_t node, uint32_t site, bool open);

#endif
