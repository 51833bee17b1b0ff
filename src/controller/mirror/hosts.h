/* Nodes, and the machines behind them. */
#ifndef CONTROLLER_MIRROR_HOSTS_H
#define CONTROLLER_MIRROR_HOSTS_H

#include "controller/mirror/mirror.h"

/* Makes a record if there is none. */
struct host *host_named(struct mirror *mirror, struct str name);
void host_add_load(struct host *host, amount_list requests, int64_t sign);

/* A pod that is this many seconds past its time to stop is stuck, and no longer waited for. */
enum {
    OVERDUE_AFTER = 60
};

/* Whether any pod on it is neither a DaemonSet's, nor static, nor stuck. */
bool host_has_workload(const struct host *host, int64_t now);
bool host_has_terminating_pod(const struct host *host, int64_t now);

/* Has rules and dedications looked at for it again. */
void host_unsettle(struct mirror *mirror, struct host *host);

/* Pairs machines with their nodes, if any of either has changed. */
void hosts_link(struct mirror *mirror);

enum place_state {
    PLACE_GONE,
    PLACE_COMING,
    PLACE_READY,
};

/* Of a promise's place. `host` gets its node once that is ready, and NULL before. */
enum place_state place_state(const struct mirror *mirror, const char *place, struct host **host);

#endif
