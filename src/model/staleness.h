/* Nodes that should be replaced at any price. */
#ifndef MODEL_STALENESS_H
#define MODEL_STALENESS_H

#include "model/cluster.h"

enum staleness {
    STALE_NOT,
    STALE_EXPIRED,
    STALE_DRIFTED,
};

/* `why` gets a clause that explains any other answer than STALE_NOT. */
enum staleness node_staleness(struct arena *arena, const struct cluster *cluster,
                              const struct node *node, int64_t now, const char **why);

#endif
