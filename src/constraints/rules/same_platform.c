/* A running pod keeps its capacity type, architecture, operating system and GPU model. So does the
 * one that a rollout puts in its place, unless its new template asks for others. */
#include "constraints/platform.h"
#include "constraints/rule.h"

static const struct rule kept[PLATFORM_SAFEGUARDS] = {
    {.site_refusal = "node(s) were spot, which the pod's own pool does not allow (--lift spot)"},
    {.site_refusal = "node(s) had an architecture that the pod's own pool does not allow (--lift "
                     "architecture)"},
    {.site_refusal = "node(s) had another operating system (--lift os)"},
    {.site_refusal = "node(s) had another GPU model (--lift gpu-model)"},
};

static void prepare(struct problem *problem, struct pod_class *class)
{
    const bool succeeds = class->sample->predecessor && !class->is_exempt;
    const struct platform *platform =
        class->role == ROLE_MOVABLE || succeeds ? platform_of(problem, class->sample) : NULL;
    for (size_t i = 0; platform && i < PLATFORM_SAFEGUARDS; i++) {
        const bitword *before = class->sites;
        if (succeeds && !pod_replaces_evicted(class->sample) &&
            sites_in_both(&problem->sites, before, platform->sites[i]) == problem->sites.none)
            continue;
        class_safeguard(problem, class, &kept[i], SAFEGUARD_SPOT << i, platform->sites[i]);
        class->is_restricted_by_safeguard |= succeeds && class->sites != before;
    }
}

const struct rule rule_same_platform = {.prepare = prepare};
