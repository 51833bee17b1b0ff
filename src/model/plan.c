#include "model/plan.h"

const char *step_op_name(enum step_op op)
{
    static const char *const names[] = {
        [STEP_LAUNCH] = "launch", [STEP_BIND] = "bind", [STEP_PREEMPT] = "preempt",
        [STEP_CORDON] = "cordon", [STEP_MOVE] = "move", [STEP_REMOVE] = "remove"};
    return names[op];
}
