/* A member of a PodGroup waits while the group is unknown or has too few pods. That the members get
 * nodes together is up to the planner. */
#include "constraints/rule.h"

static void prepare(struct problem *problem, struct pod_class *class)
{
    const struct cluster *cluster = problem->cluster;
    const struct pod *pod = class->sample;
    if (class->role != ROLE_PENDING || pod->gang_name == SYM_EMPTY)
        return;
    const char *name = key_format(&problem->arena, cluster,
                                  (struct object_key){pod->key.namespace, pod->gang_name});
    const struct gang *gang = pod->gang == NONE ? NULL : &cluster->gangs.at[pod->gang];
    if (!gang)
        class_block(problem, class,
                    arena_format(&problem->arena, "PodGroup %s is not in the input", name));
    else if (gang->members < gang->min_members)
        class_block(problem, class,
                    arena_format(&problem->arena,
                                 "PodGroup %s has %d of the %d pods that its minMember needs", name,
                                 gang->members, gang->min_members));
}

const struct rule rule_pod_group = {.prepare = prepare};
