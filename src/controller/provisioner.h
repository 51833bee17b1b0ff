/* Buys nodes for the pods that the scheduler has parked, and for the pods of interrupted nodes. */
#ifndef CONTROLLER_PROVISIONER_H
#define CONTROLLER_PROVISIONER_H

#include "controller/consolidation/drains.h"
#include "controller/scheduling/conditions.h"
#include "controller/worker.h"

/* Zero it and set the first four. It must not move. */
struct provisioner {
    struct runtime *runtime;
    struct conditions *conditions;
    struct fleet *fleet;
    struct drains *drains;

    struct worker worker;
    size_t first_evacuee; /* among the worker's rows */
    size_t unjudged;      /* parked pods that no plan has seen yet */
    double batch_opened;
    double batch_grew;
    struct epochs planned;
    size_t unready_pools; /* at that time; no epoch counts a change of a pool's status */
    double planned_at;
    double look_at;
};

void provisioner_tick(struct provisioner *provisioner, bool may_search);

#endif
