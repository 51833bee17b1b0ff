/* Links what was decoded, once all of it is there. */
#ifndef MODEL_RESOLVE_H
#define MODEL_RESOLVE_H

#include "model/replicas.h"

#define DEFAULT_SPOT_DISCOUNT 0.6

struct resolve_options {
    scale_list scales;
    double spot_discount; /* a fraction; for the built-in price list */
};

MUST_USE bool cluster_resolve(struct cluster *cluster, const struct resolve_options *options,
                              struct error *err);

#endif
