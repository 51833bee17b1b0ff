/* Keeps a node's NodeFeature current. */
#ifndef DISCOVERY_AGENT_H
#define DISCOVERY_AGENT_H

#include "discovery/discover.h"
#include "kube/config.h"
#include "os/log.h"

/* Returns on SIGTERM or SIGINT, and leaves the object in place. `interval` is in seconds. */
void agent_run(const struct host *host, const struct kube_config *config, const char *namespace,
               double interval, const struct log *log);

#endif
