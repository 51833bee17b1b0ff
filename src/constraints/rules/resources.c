/* Each request must fit in what the node has free. A pod slot is a resource like any other. */
#include "constraints/rule.h"

extern const struct rule rule_resources;

static void prepare(struct problem *problem, struct pod_class *class)
{
    class_add_check(problem, class, &rule_resources, NULL);
}

static bool is_short(const struct question *question, const struct need *need)
{
    return need->value > occupancy_room(question->occupancy, question->node, need->index);
}

static const char *refusal(const void *data, const struct question *question)
{
    (void)data;
    EACH (need, question->class->needs)
        if (is_short(question, need))
            return "Insufficient resources";
    return NULL;
}

static void explain(const struct question *question, struct arena *arena, reason_vec *reasons)
{
    const struct problem *problem = question->occupancy->problem;
    EACH (need, question->class->needs) {
        const char *name = name_of(problem->cluster, problem->resources.at[need->index]);
        if (is_short(question, need))
            PUSH(arena, *reasons,
                 need->index == RESOURCE_PODS ? "Too many pods"
                                              : arena_format(arena, "Insufficient %s", name));
    }
}

const struct rule rule_resources = {.prepare = prepare, .refusal = refusal, .explain = explain};
