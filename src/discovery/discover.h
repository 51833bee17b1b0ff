/* Reads a machine's features, under the names that Node Feature Discovery gives them. */
#ifndef DISCOVERY_DISCOVER_H
#define DISCOVERY_DISCOVER_H

#include "discovery/inventory.h"

struct host {
    const char *node_name;
    const char *root;         /* NULL for the process's own */
    const char *features_dir; /* not under `root`; NULL for NFD's folder, which is */
};

/* Never fails: faults become warnings. `now` is Unix time. The labels are left to `labels.h`. */
struct inventory discover_host(struct arena *arena, const struct host *host, int64_t now);

/* A number that changes when a local feature file does. */
uint32_t local_files_stamp(const struct host *host);

#endif
