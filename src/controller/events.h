/* Kubernetes Events. They go out when nothing else waits, and are dropped if too many pile up. */
#ifndef CONTROLLER_EVENTS_H
#define CONTROLLER_EVENTS_H

#include "controller/runtime.h"

enum event_type {
    EVENT_NORMAL,
    EVENT_WARNING,
};

void event_emit(struct runtime *runtime, const struct object *about, enum event_type type,
                const char *reason, const char *message);

#endif
