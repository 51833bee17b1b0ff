/* The node selector and required node affinity. */
#include "constraints/rule.h"

extern const struct rule rule_node_name, rule_node_affinity;

static bool is_pin(const struct requirement *requirement)
{
    return requirement->key == SYM_NODE_NAME && requirement->op == OP_IN;
}

/* When every term names its node, kube-scheduler looks at no other, and words that differently. */
static void prepare_pins(struct problem *problem, struct pod_class *class)
{
    const node_terms terms = class->sample->spec->node_affinity;
    VEC(selector) pins = {0};
    bool any_possible = false;
    EACH (term, terms) {
        requirement_vec names = {0};
        EACH (requirement, *term)
            if (is_pin(requirement))
                PUSH(&problem->arena, names, *requirement);
        if (!names.len)
            return;
        bool agree = true;
        EACH (name, names)
            agree &= name->values.at == names.at[0].values.at;
        any_possible |= agree;
        PUSH(&problem->arena, pins, (selector){names.at, names.len});
    }
    if (pins.len && !any_possible)
        class_block(problem, class, "pod affinity terms conflict");
    const bitword *pinned = sites_matching(&problem->sites, (node_terms){pins.at, pins.len});
    class_restrict(problem, class, &rule_node_name, pinned);
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    class_restrict(problem, class, &rule_node_affinity,
                   sites_wanted(&problem->sites, class->sample->spec));
}

const struct rule rule_node_name = {
    .prepare = prepare_pins, .site_refusal = "node(s) didn't satisfy plugin(s) [NodeAffinity]"};

const struct rule rule_node_affinity = {.prepare = prepare,
                                        .site_refusal =
                                            "node(s) didn't match Pod's node affinity/selector",
                                        .selects_daemons = true};
