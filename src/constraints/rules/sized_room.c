/* A running pod moves only to a node that has room for its use and its memory limit. If the plan
 * may remove nodes, the same holds for a pod that replaces one in a rollout. */
#include "constraints/rule.h"
#include "constraints/sizing.h"

extern const struct rule rule_sized_room;

static void prepare(struct problem *problem, struct pod_class *class)
{
    class->is_restricted_by_safeguard |= problem->sized.len && !class->is_exempt;
    const bool succeeds = class->sample->predecessor && !class->is_exempt &&
                          (pod_replaces_evicted(class->sample) ||
                           (problem->policy->consolidate && !problem->policy->keeps_nodes));
    if (problem->sized.len && (class->role == ROLE_MOVABLE || succeeds))
        class_add_check(problem, class, &rule_sized_room, NULL);
}

static const char *refusal(const void *data, const struct question *question)
{
    const struct occupancy *occupancy = question->occupancy;
    const struct need *excess = sizing_excess(occupancy, question->class, question->node);
    const uint32_t class = (uint32_t)(question->class - occupancy->problem->classes.at);
    (void)data;
    if (!excess || entry_departures(occupancy_entry(occupancy, class, question->node)))
        return NULL;
    return occupancy->problem->resources.at[excess->index] == SYM_MEMORY_LIMITS
               ? "node(s) would have memory limits of over four times their memory (--lift "
                 "memory-limits)"
               : "node(s) had no room for what pods use, or may use (--lift usage)";
}

const struct rule rule_sized_room = {.prepare = prepare, .refusal = refusal};
