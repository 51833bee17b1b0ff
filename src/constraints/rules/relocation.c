/* Where a running pod may be sent. It is not evicted for a node that is unwell or on its way out,
 * nor for a launch that the user has ruled out. */
#include "constraints/rule.h"

extern const struct rule rule_sound_target, rule_replacement;

static bool is_sound(const struct problem *problem, uint32_t site)
{
    if (site >= problem->sites.existing)
        return true;
    const struct node *node = &problem->cluster->nodes.at[site];
    return !node->is_control_plane && !node->is_serverless && !node->disruption.unready &&
           !node->disruption.leaving && problem->protection.nodes[site].staleness == STALE_NOT;
}

static bool is_no_spot_launch(const struct problem *problem, uint32_t site)
{
    return site < problem->sites.existing ||
           site_offer(&problem->sites, site)->offering->capacity_type != SYM_SPOT;
}

static void prepare_target(struct problem *problem, struct pod_class *class)
{
    if (class->role == ROLE_MOVABLE)
        class_restrict(problem, class, &rule_sound_target,
                       sites_where(problem, &rule_sound_target, is_sound));
}

static void prepare_replacement(struct problem *problem, struct pod_class *class)
{
    if (class->role == ROLE_MOVABLE && !problem->policy->replace)
        class_restrict(problem, class, &rule_replacement, problem->sites.nodes);
    else if (class->role == ROLE_MOVABLE && shuns_spot_launches(problem->cluster, class->sample))
        class_restrict(problem, class, &rule_replacement,
                       sites_where(problem, &rule_replacement, is_no_spot_launch));
}

const struct rule rule_sound_target = {
    .prepare = prepare_target,
    .site_refusal = "node(s) were unready, leaving, due for replacement or in the control plane"};

const struct rule rule_replacement = {
    .prepare = prepare_replacement,
    .site_refusal = "node(s) were ruled out by --no-replace or the pool's spot-to-spot setting"};
