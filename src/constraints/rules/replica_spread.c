/* Replicas that run in several zones are not moved into one, nor those on several nodes onto one.
 */
#include "constraints/rule.h"
#include "constraints/tallies.h"

extern const struct rule rule_replica_spread;

struct replica_check {
    uint32_t tally;
    int32_t running;
};

static struct replica_check make_check(struct problem *problem, const struct pod_class *class)
{
    const struct replica_group *group = &problem->cluster->replica_groups.at[class->replica_group];
    return (struct replica_check){
        tally_of_holders(problem, group, group->spans_zones ? SYM_ZONE : SYM_NODE_NAME, 0),
        (int32_t)group->running};
}

static void declare(struct problem *problem, struct pod_class *class)
{
    if (class->replica_group != NONE)
        PUSH(&problem->arena, class->feeds, make_check(problem, class).tally);
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    if (class->replica_group == NONE || class->role != ROLE_MOVABLE)
        return;
    const struct replica_check check = make_check(problem, class);
    class_add_check(problem, class, &rule_replica_spread, PROBLEM_SHARE(problem, check));
    class->zonal |= problem->tallies.at[check.tally].key == SYM_ZONE;
    problem->at_work |= SAFEGUARD_REPLICA_SPREAD;
}

static const char *refusal(const void *data, const struct question *question)
{
    const struct replica_check *check = data;
    const struct occupancy *occupancy = question->occupancy;
    const uint32_t domain = occupancy_domain(occupancy, check->tally, question->node);
    if (domain != NONE && counts_get(&occupancy->counts[check->tally], domain) + 1 < check->running)
        return NULL;
    return occupancy->problem->tallies.at[check->tally].key == SYM_ZONE
               ? "node(s) would leave all of the pod's replicas in one zone (--lift replica-spread)"
               : "node(s) would have all of the pod's replicas (--lift replica-spread)";
}

const struct rule rule_replica_spread = {
    .declare = declare, .prepare = prepare, .refusal = refusal};
