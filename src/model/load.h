/* Adds the objects of a file to a cluster. */
#ifndef MODEL_LOAD_H
#define MODEL_LOAD_H

#include "base/error.h"
#include "base/progress.h"
#include "model/cluster.h"

/* Carries on from one file to the next. */
struct load_state {
    struct progress progress;
    size_t documents; /* top-level ones, empty lists included */
    size_t objects;
};

/* Reads `fd` to its end. After a failure the cluster is fit only to be freed. */
MUST_USE bool cluster_load(struct cluster *cluster, int fd, struct load_state *state,
                           struct error *err);

#endif
