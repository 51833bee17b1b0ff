/* Corrects estimated sizes by real nodes and by node classes. The result differs from pool to pool,
 * as their kubelets do. An exact size is never touched. */
#ifndef MODEL_OFFERS_CORRECTIONS_H
#define MODEL_OFFERS_CORRECTIONS_H

#include "model/cluster.h"

/* Fills `corrected_types`, once each node knows its pool. */
void types_correct(struct cluster *cluster);

/* The listed type as the pool would launch it. */
const struct instance_type *type_in_pool(const struct cluster *cluster, const struct pool *pool,
                                         const struct instance_type *listed);

#endif
