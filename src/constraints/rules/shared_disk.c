/* A pod goes where its ReadWriteOnce disk is in use. kube-scheduler would put it anywhere, and it
 * would wait there for a disk that never comes. */
#include "constraints/rule.h"
#include "constraints/tallies.h"

extern const struct rule rule_shared_disk;

static uint32_t users(struct problem *problem, uint32_t claim)
{
    return tally_of_holders(problem, &problem->cluster->claims.at[claim], SYM_NODE_NAME,
                            TALLY_SOUGHT);
}

static void declare(struct problem *problem, struct pod_class *class)
{
    if (policy_keeps(problem->policy, SAFEGUARD_SHARED_DISK))
        EACH (claim, class->sample->shared_disks)
            PUSH(&problem->arena, class->feeds, users(problem, *claim));
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    if (!policy_keeps(problem->policy, SAFEGUARD_SHARED_DISK))
        return;
    EACH (claim, class->sample->shared_disks) {
        const uint32_t tally = users(problem, *claim);
        class_add_check(problem, class, &rule_shared_disk, PROBLEM_SHARE(problem, tally));
        ids_add(&problem->arena, &class->seeks, tally);
        problem->at_work |= SAFEGUARD_SHARED_DISK;
    }
}

static const char *refusal(const void *data, const struct question *question)
{
    const uint32_t tally = *(const uint32_t *)data;
    return !question->occupancy->counts[tally].domains ||
                   occupancy_count(question->occupancy, tally, question->node)
               ? NULL
               : "node(s) could not attach a ReadWriteOnce volume that another node has (--lift "
                 "shared-disk)";
}

const struct rule rule_shared_disk = {.declare = declare, .prepare = prepare, .refusal = refusal};
