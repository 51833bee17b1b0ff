/* Which of the dedications' taints a pod has earned a toleration of. It works on names alone, so
 * that the webhook can ask about a pod that has not been decoded, in a cluster that it only reads.
 */
#ifndef FEATURES_PASSES_H
#define FEATURES_PASSES_H

#include "model/cluster.h"

struct pass {
    const char *key;
    enum taint_effect effect;
};

typedef VEC(struct pass) pass_vec;

struct claimant {
    const char *namespace;
    const char *daemon_set;     /* that it is, or belongs to; or NULL */
    VEC(const char *) asks_for; /* the resources of which it needs more than 0 */
    id_vec offered;             /* the extended resources that nodes are known to have */
};

/* An exempt DaemonSet earns each taint that its dedication spells out, and that of each offered
 * resource which it covers. Keys are borrowed from the claimant or the cluster. */
pass_vec passes_earned(struct arena *arena, const struct cluster *cluster,
                       const struct claimant *claimant);

bool passes_include(pass_vec passes, const char *key, enum taint_effect effect);

#endif
