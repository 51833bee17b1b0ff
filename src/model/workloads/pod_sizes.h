/* How much CPU and memory each pod is taken to use, where its requests understate that. */
#ifndef MODEL_WORKLOADS_POD_SIZES_H
#define MODEL_WORKLOADS_POD_SIZES_H

#include "model/cluster.h"

/* Sets the `size` of each pod and of each DaemonSet's template. Needs the replica groups. */
void pod_sizes_resolve(struct cluster *cluster);

#endif
