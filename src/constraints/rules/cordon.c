/* A cordoned node takes only pods that tolerate that. */
#include "constraints/rule.h"

extern const struct rule rule_cordon;

static bool is_uncordoned(const struct problem *problem, uint32_t site)
{
    return site >= problem->sites.existing || !problem->cluster->nodes.at[site].unschedulable;
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    static const struct taint cordon = {SYM_UNSCHEDULABLE, SYM_EMPTY, EFFECT_NO_SCHEDULE};
    if (!tolerates(class->sample->spec->tolerations, &cordon))
        class_restrict(problem, class, &rule_cordon,
                       sites_where(problem, &rule_cordon, is_uncordoned));
}

const struct rule rule_cordon = {.prepare = prepare, .site_refusal = "node(s) were unschedulable"};
