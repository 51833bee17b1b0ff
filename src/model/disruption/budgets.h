/* Which PodDisruptionBudgets cover each pod, and what they allow. */
#ifndef MODEL_DISRUPTION_BUDGETS_H
#define MODEL_DISRUPTION_BUDGETS_H

#include "model/cluster.h"

/* Links pods to budgets, and works out the status of each budget that has none. */
void budgets_resolve(struct cluster *cluster);

/* Whether the Eviction API would let the pod go now. */
bool budgets_allow_eviction(const struct cluster *cluster, const struct pod *pod);

#endif
