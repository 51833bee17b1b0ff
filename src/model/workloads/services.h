/* Which pods a service cannot do without. */
#ifndef MODEL_WORKLOADS_SERVICES_H
#define MODEL_WORKLOADS_SERVICES_H

#include "model/cluster.h"

/* Groups pods by their controller, and marks the only replicas and the DaemonSet pods that are a
 * service themselves. Needs each pod's node and budgets. */
void services_resolve(struct cluster *cluster);

#endif
