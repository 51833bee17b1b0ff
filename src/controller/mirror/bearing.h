/* Which pods on nodes can bear on where some others go, beyond the room that they take. */
#ifndef CONTROLLER_MIRROR_BEARING_H
#define CONTROLLER_MIRROR_BEARING_H

#include "model/cluster.h"

/* Zero it and set `arena`. */
struct bearing {
    struct arena *arena;
    struct interner seen;
    VEC(const struct pod_query *) queries;
    VEC(struct pod) samples; /* one of each namespace and label set */
    struct interner groups;  /* owners and gangs */
    bool has_ports;
    bool has_disks;
    bool has_claims;
    bool has_spreads;
};

/* Adds a pod that is to be placed. */
void bearing_add(struct bearing *bearing, const struct pod *pod);

/* Errs on the side of true. */
bool bears_on(const struct bearing *bearing, const struct cluster *cluster,
              const struct pod *resident);

#endif
