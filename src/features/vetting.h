/* What rules may put on a node, and under which names. */
#ifndef FEATURES_VETTING_H
#define FEATURES_VETTING_H

#include "features/rules.h"

#define FEATURE_PREFIX "feature.node.kubernetes.io/"

/* Gives bare keys their prefix. Drops each item that is invalid or reserved, with a warning. */
struct wanted wanted_vetted(struct cluster *cluster, struct arena *arena, sym node,
                            const struct wanted *given);

/* With the prefix, if it has no domain. */
sym key_with_prefix(struct cluster *cluster, struct arena *arena, struct str key);

#endif
