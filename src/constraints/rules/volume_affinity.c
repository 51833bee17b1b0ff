/* A bound volume can be reached only from the nodes that its affinity names. */
#include "constraints/rule.h"

extern const struct rule rule_volume_affinity;

/* kube-scheduler withholds the node's name here, so matchFields always passes. */
static node_terms without_fields(struct problem *problem, node_terms terms)
{
    VEC(selector) kept = {0};
    EACH (term, terms) {
        requirement_vec labels = {0};
        EACH (requirement, *term)
            if (requirement->key != SYM_NODE_NAME)
                PUSH(&problem->arena, labels, *requirement);
        PUSH(&problem->arena, kept, (selector)SHARED(problem, labels));
    }
    return (node_terms)SHARED(problem, kept);
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    EACH (terms, class->sample->volume_terms)
        class_restrict(problem, class, &rule_volume_affinity,
                       sites_matching(&problem->sites, without_fields(problem, *terms)));
}

const struct rule rule_volume_affinity = {
    .prepare = prepare, .site_refusal = "node(s) didn't match PersistentVolume's node affinity"};
