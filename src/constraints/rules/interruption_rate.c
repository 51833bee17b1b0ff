/* --max-interruption-rate: offerings that are lost more often than that are not launched. */
#include "constraints/rule.h"

extern const struct rule rule_interruption_rate;

static bool is_steady_enough(const struct problem *problem, uint32_t site)
{
    return site < problem->sites.existing ||
           site_interruption_rate(&problem->sites, site) <= problem->policy->max_interruption_rate;
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    class_restrict(problem, class, &rule_interruption_rate,
                   sites_where(problem, &rule_interruption_rate, is_steady_enough));
}

const struct rule rule_interruption_rate = {
    .prepare = prepare,
    .site_refusal = "node(s) would be interrupted more often than --max-interruption-rate"};
