/* Carries actions out side by side: launch, wait, cordon, check, evict, wait, terminate. */
#ifndef CONTROLLER_CONSOLIDATION_DRAINS_H
#define CONTROLLER_CONSOLIDATION_DRAINS_H

#include "controller/consolidation/drain.h"
#include "controller/machines/fleet.h"

/* Zero it and set `runtime` and `fleet`. It must not move. */
struct drains {
    struct runtime *runtime;
    struct fleet *fleet;
    struct chain all;
    size_t evictions_in_flight;

    double turn_at;
};

/* Takes the drain over. */
void drains_add(struct drains *drains, struct drain *drain);

void drains_tick(struct drains *drains);

/* False once all that is left is to wait for pods to stop and volumes to detach, which can take
 * hours. No symbol is held then. */
bool drains_are_moving(const struct drains *drains);

/* The cordons that this lifts are left to `marks_tick`. */
void drains_call_off_all(struct drains *drains, const char *why);
void drains_free(struct drains *drains);

#endif
