/* A cordoned node takes only pods that tolerate that. */
#include "constraints/rule.h"

extern const struct rule rule_cordon;

static const bitword *uncordoned_sites(struct problem *problem)
{
    const struct rule *const key = &rule_cordon;
    struct sites *sites = &problem->sites;
    if (!TABLE_GET(problem->memos, key)) {
        bitword *set = sites_blank(sites);
        for (uint32_t site = 0; site < sites->count; site++)
            if (site >= sites->existing || !problem->cluster->nodes.at[site].unschedulable)
                bit_set(set, site);
        TABLE_PUT(&problem->arena, problem->memos, key, sites_share(sites, set));
    }
    return *TABLE_GET(problem->memos, key);
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    static const struct taint cordon = {SYM_UNSCHEDULABLE, SYM_EMPTY, EFFECT_NO_SCHEDULE};
    if (!tolerates(class->sample->spec->tolerations, &cordon))
        class_restrict(problem, class, &rule_cordon, uncordoned_sites(problem));
}

const struct rule rule_cordon = {.prepare = prepare, .site_refusal = "node(s) were unschedulable"};
