/* What pools leave unsaid: the defaults of a Provisioner, and the pools that node groups amount to.
 */
#ifndef MODEL_IMPLIED_POOLS_H
#define MODEL_IMPLIED_POOLS_H

#include "model/cluster.h"

/* Adds the requirements that a Provisioner got on AWS, for each key that the price list has. */
void pools_add_legacy_defaults(struct cluster *cluster);

/* Makes a pool of each group of priced nodes that are in none. */
void pools_infer(struct cluster *cluster);

#endif
