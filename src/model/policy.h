/* What the user asks of a plan, besides the cluster. */
#ifndef MODEL_POLICY_H
#define MODEL_POLICY_H

#include "base/progress.h"
#include "model/amounts.h"

enum effort {
    EFFORT_FAST,
    EFFORT_NORMAL,
    EFFORT_BEST,
};

struct policy {
    enum effort effort;
    uint64_t seed;
    double max_node_share; /* of all pods, as a fraction */
    bool portable;         /* use no AVX2; the plan is the same */
    struct progress progress;
};

static inline struct policy policy_default(void)
{
    return (struct policy){.effort = EFFORT_NORMAL, .seed = 1, .max_node_share = 1};
}

#endif
