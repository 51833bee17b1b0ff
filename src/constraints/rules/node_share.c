/* --max-node-share: no node is given more than a share of all pods. One pod is always allowed. */
#include "constraints/rule.h"

extern const struct rule rule_node_share;

static void prepare(struct problem *problem, struct pod_class *class)
{
    const double share = problem->policy->max_node_share;
    /* The nudge keeps 30% of 10 from rounding down to 2. */
    const int32_t most = MAX((int32_t)(share * problem->workload_pods + 1e-6), 1);
    if (share >= 1 || class->is_agent)
        return;
    problem->most_pods_per_node = most;
    class_add_check(problem, class, &rule_node_share, NULL);
}

static const char *refusal(const void *data, const struct question *question)
{
    const struct occupancy *occupancy = question->occupancy;
    (void)data;
    return occupancy->nodes.at[question->node].pods < occupancy->problem->most_pods_per_node
               ? NULL
               : "node(s) would exceed --max-node-share";
}

const struct rule rule_node_share = {.prepare = prepare, .refusal = refusal};
