/* Disks that attach to one node at a time. */
#ifndef MODEL_VOLUMES_SHARED_DISKS_H
#define MODEL_VOLUMES_SHARED_DISKS_H

#include "model/cluster.h"

/* Whether a successor would have to wait for the pod to let go of a disk. */
bool pod_has_single_node_disk(const struct cluster *cluster, const struct pod *pod);

/* Sets each pod's `shared_disks`, once the claims know their users. */
void shared_disks_resolve(struct cluster *cluster);

#endif
