/* Searches for a cheaper cluster whenever the cluster has settled, and turns the plan into drains.
 * Without --consolidate it only removes empty nodes, and replaces those that have expired or
 * drifted. */
#ifndef CONTROLLER_CONSOLIDATION_CONSOLIDATOR_H
#define CONTROLLER_CONSOLIDATION_CONSOLIDATOR_H

#include "controller/consolidation/drains.h"
#include "controller/worker.h"

/* Zero it and set `runtime` and `drains`. It must not move. */
struct consolidator {
    struct runtime *runtime;
    struct drains *drains;
    struct worker worker;
    uint64_t activity; /* the epoch, as last seen */
    uint64_t supply;
    double active_at;        /* when that was */
    double unsearched_since; /* 0 if nothing has changed since the last search */
    double search_at;        /* even if nothing changes */
};

/* `may_search` is false while a new search would be in the way. */
void consolidator_tick(struct consolidator *consolidator, bool may_search);

#endif
