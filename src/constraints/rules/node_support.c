/* What a kubelet must support to run the pod: its operating system, and features that are new. */
#include "constraints/rule.h"

extern const struct rule rule_pod_os, rule_declared_features;

/* kube-scheduler does not read spec.os, and the kubelet then rejects the pod. */
static void prepare_os(struct problem *problem, struct pod_class *class)
{
    struct sites *sites = &problem->sites;
    const sym os = class->sample->spec->os;
    if (os == SYM_EMPTY)
        return;
    const bitword *same = sites_satisfying(
                      sites,
                      &(struct requirement){SYM_OS, OP_IN, {PROBLEM_SHARE(problem, os), 1}, 0}),
                  *untold = sites_satisfying(
                      sites, &(struct requirement){.key = SYM_OS, .op = OP_DOES_NOT_EXIST});
    class_restrict(problem, class, &rule_pod_os, sites_in_either(sites, same, untold));
}

/* Where no node declares any feature, the cluster is too old to check them. A new node is taken to
 * have them all. */
static void prepare_features(struct problem *problem, struct pod_class *class)
{
    const uint32_t needed = class->sample->spec->declared_features;
    struct sites *sites = &problem->sites;
    bool is_checked = false;
    if (!needed)
        return;
    bitword *set = sites_blank(sites);
    bitset_fill(set, sites->count);
    for (uint32_t node = 0; node < sites->existing; node++) {
        const struct node *given = &problem->cluster->nodes.at[node];
        is_checked |= given->declares_features;
        if (needed & ~given->declared_features && !given->startup.is_unregistered)
            bit_clear(set, node);
    }
    if (is_checked)
        class_restrict(problem, class, &rule_declared_features, sites_share(sites, set));
}

const struct rule rule_pod_os = {.prepare = prepare_os,
                                 .site_refusal =
                                     "node(s) had another operating system than the pod's spec.os"};

const struct rule rule_declared_features = {
    .prepare = prepare_features, .site_refusal = "node(s) didn't match Pod's required features"};
