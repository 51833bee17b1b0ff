/* One attempt to make a node's NodeFeature say what an inventory does. */
#ifndef DISCOVERY_PUBLISH_H
#define DISCOVERY_PUBLISH_H

#include "discovery/inventory.h"
#include "kube/config.h"

struct publisher {
    const struct kube_config *config;
    const char *namespace;
    const char *node_name;
    int stop_signals;
};

enum publication {
    PUBLICATION_CURRENT, /* there was nothing to write */
    PUBLICATION_WRITTEN,
    PUBLICATION_FAILED, /* and `err` says why */
};

/* Completes the inventory's partial features from the object in the cluster, and labels it.
 * Blocks, but fails at once on a stop signal. */
enum publication publish_inventory(const struct publisher *publisher, struct inventory *inventory,
                                   struct error *err);

#endif
