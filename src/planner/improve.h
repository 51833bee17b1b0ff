/* Makes a draft better by repacking a few nodes at a time, and keeping what helps. */
#ifndef PLANNER_IMPROVE_H
#define PLANNER_IMPROVE_H

#include "planner/effort.h"

/* `classes` are the pending ones that could be placed. */
void improve(struct draft *draft, id_vec classes, const struct budget *budget);

/* Among fleets that cost the same to 0.1%, seeks the one whose busiest new node holds the fewest
 * pods. */
void even_out(struct draft *draft, const struct budget *budget);

#endif
