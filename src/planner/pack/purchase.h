/* Launches nodes for loose pods, one node at a time: takes the hardest pod as a seed, tries filling
 * a few machines around it, and keeps the one that holds the most value for its price. */
#ifndef PLANNER_PACK_PURCHASE_H
#define PLANNER_PACK_PURCHASE_H

#include "planner/pack/node_filler.h"

struct purchase_terms {
    struct style style;
    size_t breadth;       /* how many machines to try for each node; 1 to 6 */
    double machine_noise; /* how far the guesses at machines are scattered, as a fraction */
    money cost_limit;     /* stops once the solution costs more */
    sym zone;             /* to try first, or NONE */
    struct progress progress;
    /* Sizes a node for all that fits, even pods that a pool of more weight would take. */
    bool count_riders;
};

/* `classes` may repeat. What cannot be launched for stays loose. */
void purchase(struct solution *solution, id_vec classes, const struct purchase_terms *terms);

#endif
