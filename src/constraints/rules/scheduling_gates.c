/* A gated pod waits, whatever room there is. */
#include "constraints/rule.h"

static void prepare(struct problem *problem, struct pod_class *class)
{
    struct text gates = {.arena = &problem->arena};
    EACH (gate, class->sample->spec->gates) {
        text_separate(&gates, " ");
        text_add(&gates, sym_str(&problem->cluster->symbols, *gate));
    }
    if (gates.len && class->role == ROLE_PENDING)
        class_block(problem, class,
                    arena_format(&problem->arena, "waiting for scheduling gates: [%s]", gates.at));
}

const struct rule rule_scheduling_gates = {.prepare = prepare};
