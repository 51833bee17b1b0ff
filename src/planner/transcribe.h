/* Writes a sequenced draft down as a plan. */
#ifndef PLANNER_TRANSCRIBE_H
#define PLANNER_TRANSCRIBE_H

#include "model/plan.h"
#include "planner/draft.h"

void transcribe(struct draft *replay, struct arena *arena, struct plan *plan);

#endif
