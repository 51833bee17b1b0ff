/* Every NoSchedule and NoExecute taint needs a toleration. */
#include "constraints/rule.h"

extern const struct rule rule_taints;

static void prepare(struct problem *problem, struct pod_class *class)
{
    class_restrict(problem, class, &rule_taints,
                   sites_tolerated(&problem->sites, class->sample->spec->tolerations));
}

static void explain(const void *data, const struct question *question, struct arena *arena,
                    reason_vec *reasons)
{
    (void)data;
    const struct problem *problem = question->occupancy->problem;
    const taint_list taints =
        site_taints(&problem->sites, question->occupancy->nodes.at[question->node].site);
    const struct taint *taint = repelling_taint(question->class->sample->spec->tolerations, taints);
    PUSH(arena, *reasons,
         arena_format(arena, "node(s) had untolerated taint {%s: %s}",
                      name_of(problem->cluster, taint->key),
                      name_of(problem->cluster, taint->value)));
}

const struct rule rule_taints = {.prepare = prepare,
                                 .site_refusal = "node(s) had untolerated taint(s)",
                                 .explain = explain,
                                 .selects_daemons = true};
