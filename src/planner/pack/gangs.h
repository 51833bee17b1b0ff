/* The pods of a PodGroup get nodes together, or not at all. */
#ifndef PLANNER_PACK_GANGS_H
#define PLANNER_PACK_GANGS_H

#include "planner/solution/effort.h"

/* After a first solution: takes back every gang that fell short, and tries each again by itself in
 * order of rank. From then on no change may break a gang. */
void settle_gangs(struct solution *solution, id_vec classes, const struct budget *budget);

/* Lifts the pending pods of every gang that has some of them placed, but too few. Returns whether
 * there were any. */
bool lift_broken_gangs(struct solution *solution);

#endif
