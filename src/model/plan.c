#include "model/plan.h"

const char *step_op_name(enum step_op op)
{
    static const char *const names[] = {
        [STEP_LAUNCH] = "launch",           [STEP_BIND] = "bind",        [STEP_PREEMPT] = "preempt",
        [STEP_CORDON] = "cordon",           [STEP_MOVE] = "move",        [STEP_REMOVE] = "remove",
        [STEP_UPDATE_NODE] = "update-node", [STEP_TOLERATE] = "tolerate"};
    return names[op];
}

const struct plan_node *step_node(const struct plan *plan, const struct step *step)
{
    static const struct plan_node blank = {.name = ""};
    return step->node == NONE ? &blank : &plan->nodes.at[step->node];
}
