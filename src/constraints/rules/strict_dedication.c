/* Under a strict Dedication a toleration is not enough: the pod must ask for the resource. */
#include "constraints/rule.h"
#include "model/dedication.h"

extern const struct rule rule_strict_dedication;

static void prepare(struct problem *problem, struct pod_class *class)
{
    struct sites *sites = &problem->sites;
    bool any_is_strict = false, is_barred = false;
    EACH (dedication, problem->cluster->dedications)
        any_is_strict |= dedication->is_strict;
    if (!any_is_strict)
        return;
    bitword *allowed = sites_blank(sites);
    taint_list last = {0};
    for (uint32_t site = 0; site < sites->count; site++) {
        const taint_list taints = site_taints(sites, site);
        is_barred &= taints.at == last.at;
        for (size_t i = 0; taints.at != last.at && i < taints.len; i++)
            is_barred |= tolerates(class->sample->spec->tolerations, &taints.at[i]) &&
                         dedication_strictly_bars(problem->cluster, class->sample, &taints.at[i]);
        last = taints;
        if (!is_barred)
            bit_set(allowed, site);
    }
    class_restrict(problem, class, &rule_strict_dedication, sites_share(sites, allowed));
}

const struct rule rule_strict_dedication = {
    .prepare = prepare,
    .site_refusal = "node(s) were dedicated to pods that ask for their devices"};
