/* The NodeClaim that asks Karpenter for a machine. */
#ifndef CONTROLLER_MACHINES_NODE_CLAIM_H
#define CONTROLLER_MACHINES_NODE_CLAIM_H

#include "controller/runtime.h"

/* As JSON in the runtime's scratch arena, at the version that the server serves. NULL if the
 * machine's pool has gone. */
const char *node_claim_for(struct runtime *runtime, const struct machine *machine);

/* Whether Karpenter or its provider sets the label from the machine that it gets. A node has any
 * other label only if its claim has. */
bool label_is_set_by_cloud(const struct cluster *cluster, sym key);

/* The pool's largest minValues for the key, or 0. */
uint32_t pool_min_values(const struct pool *pool, sym key);

#endif
