/* Makes a cluster look as rules and dedications would leave it, so that a plan starts from there.
 */
#ifndef FEATURES_OUTLOOK_H
#define FEATURES_OUTLOOK_H

#include "model/cluster.h"

/* Before `cluster_resolve`: changes the nodes, and lists that in `cluster->updates`. */
void outlook_update_nodes(struct cluster *cluster);

/* After it: grants tolerations, and lists the intruders. With `ousts`, the planner moves those off
 * dedicated nodes. */
void outlook_admit_pods(struct cluster *cluster, bool ousts);

#endif
