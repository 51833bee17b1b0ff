/* When a pool's limit binds, the machine with the best price is often not the one that places the
 * most pods. A gamble launches a fleet at random, and serves the pods in order of rank. */
#ifndef PLANNER_IMPROVE_GAMBLE_H
#define PLANNER_IMPROVE_GAMBLE_H

#include "planner/draft/draft.h"

/* Decides at random. `is_scarce` says that pods are left out. */
bool gamble_suits(struct draft *draft, id_vec classes, bool is_scarce);

/* `open` are the nodes that may take pods; it gains the launches that are used. */
void gamble(struct draft *draft, id_vec classes, id_vec *open);

#endif
