/* Plans in two stages: the second is made for the cluster that the first leaves. */
#ifndef PLANNER_STAGES_H
#define PLANNER_STAGES_H

#include "model/plan.h"

/* The cluster once `first`, which neither moves a pod nor removes a node, is carried out. Its pods
 * and nodes keep their rows. It borrows from `cluster`, and is only to be read. */
const struct cluster *cluster_after(struct arena *arena, const struct cluster *cluster,
                                    const struct plan *first);

/* Makes `plan`, which is for that cluster, a plan for the one before. */
void plan_prepend(struct arena *arena, const struct plan *first, struct plan *plan);

#endif
