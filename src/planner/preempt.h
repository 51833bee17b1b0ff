/* Preemption, the last resort of a pod for which no node has room or can be launched. */
#ifndef PLANNER_PREEMPT_H
#define PLANNER_PREEMPT_H

#include "planner/works.h"

/* In the search's draft: takes pending pods of lower priority off the nodes where a preemptor will
 * need their room, and marks their classes in `withheld`. */
void make_way_for_preemptors(struct draft *draft, bool *withheld);

/* In the plan's end state: preempts, and then finds nodes for the victims that a controller will
 * recreate and for the pods that were withheld. Returns the deeds. */
deed_vec preempt_and_finish(struct draft *replay, struct arena *arena);

#endif
