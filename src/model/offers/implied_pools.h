/* The pools that node groups amount to. */
#ifndef MODEL_OFFERS_IMPLIED_POOLS_H
#define MODEL_OFFERS_IMPLIED_POOLS_H

#include "model/cluster.h"

/* Makes a pool of each group of priced nodes that are in none. */
void pools_infer(struct cluster *cluster);

#endif
