#include "planner/survey.h"

#include "constraints/verdict.h"

struct survey survey_nodes(const struct cluster *cluster, const struct policy *policy, uint32_t pod,
                           struct arena *arena)
{
    struct problem problem;
    struct occupancy occupancy;
    struct survey survey = {.pod = pod};
    problem_init(&problem, cluster, policy);
    occupancy_init(&occupancy, &problem, CHECK_EXACT);
    const uint32_t class = problem.class_of[pod];
    if (problem.classes.at[class].blocked)
        survey.blocked = arena_format(arena, "%s", problem.classes.at[class].blocked);
    for (uint32_t node = 0; node < cluster->nodes.len; node++) {
        reason_vec reasons = {0};
        if (!admits(&occupancy, class, node))
            explain_refusal(&occupancy, class, node, &problem.arena, &reasons);
        EACH (reason, reasons)
            PUSH(arena, survey.refusals,
                 (struct refusal){node, arena_format(arena, "%s", *reason)});
    }
    occupancy_free(&occupancy);
    problem_free(&problem);
    return survey;
}
