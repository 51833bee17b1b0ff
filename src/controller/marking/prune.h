/* Takes off a cluster all that Stowage has put on its nodes and NodeClaims, and the webhook. */
#ifndef CONTROLLER_MARKING_PRUNE_H
#define CONTROLLER_MARKING_PRUNE_H

#include "kube/config.h"

/* Told of each object that is changed, or in a dry run would be. */
struct prune_listener {
    void (*pruned)(void *context, const char *kind, const char *name);
    void *context;
};

MUST_USE bool prune_cluster(const struct kube_config *config, bool dry_run,
                            struct prune_listener listener, struct error *err);

#endif
