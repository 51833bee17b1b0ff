/* The live loop: stands by, leads while it holds the lease, and stops on SIGTERM or SIGINT. */
#ifndef CONTROLLER_CONTROLLER_H
#define CONTROLLER_CONTROLLER_H

#include "controller/options.h"
#include "kube/config.h"
#include "os/log.h"

/* Fails only if it cannot start. */
MUST_USE bool controller_run(const struct options *options, const struct kube_config *config,
                             const struct log *log, struct error *err);

#endif
