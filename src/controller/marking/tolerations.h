/* Gives the dedications' tolerations to what the webhook has not seen: pods that were pending
 * already or came during an outage, and exempt DaemonSets. */
#ifndef CONTROLLER_MARKING_TOLERATIONS_H
#define CONTROLLER_MARKING_TOLERATIONS_H

#include "controller/runtime.h"

/* Zero it and set `runtime`. */
struct tolerator {
    struct runtime *runtime;
    uint64_t epoch;
    double look_at;
};

void tolerator_tick(struct tolerator *tolerator);

/* The same for the pods on a node. Returns whether any still lacks one. */
bool tolerations_give_residents(struct runtime *runtime, const struct host *host);

#endif
