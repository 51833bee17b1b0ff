/* Guesses which few machines are worth a trial fill. */
#ifndef PLANNER_PACK_SHORTLIST_H
#define PLANNER_PACK_SHORTLIST_H

#include "planner/pack/node_filler.h"

enum {
    SHORTLIST_MAX = 24
};

/* The loose pods of a node filler that could share a node with the seed. */
struct outlook {
    uint32_t seed;
    double value;
    double pods;
    double *demand; /* by resource */
    /* Of one node: dearer ones would leave too little for the nodes still needed. */
    double ideal_cost;
};

struct shortlist {
    uint32_t machines[SHORTLIST_MAX];
    size_t len;
};

/* `machines` all have room for the seed. `breadth` is at most 6. */
struct shortlist shortlist_choose(struct solution *solution, const struct outlook *outlook,
                                  id_vec machines, size_t breadth, double noise);

/* Scales an efficiency down for a machine above the outlook's ideal cost. */
double size_penalty(const struct outlook *outlook, double cost);

#endif
