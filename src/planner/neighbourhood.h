/* Chooses the nodes for a repacking, at random but with a leaning towards waste. */
#ifndef PLANNER_NEIGHBOURHOOD_H
#define PLANNER_NEIGHBOURHOOD_H

#include "planner/repack.h"

/* A launched node that is open, or NONE. Of `draws` tries, the one that wastes the most. */
uint32_t draw_launched(struct draft *draft, int draws);

/* Fills in the move around its first emptied node. `hosts` are existing nodes with arrivals. */
void choose_companions(struct draft *draft, id_vec hosts, struct repack *move);

/* Fills in a move that might find room for a loose pod of `class`. */
void choose_for_class(struct draft *draft, uint32_t class, struct repack *move);

/* Grows as waste gathers on fewer nodes, where a smaller machine can take it away. */
double tightness(const struct draft *draft, uint32_t node);

#endif
