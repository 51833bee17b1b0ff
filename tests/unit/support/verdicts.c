#include "support/verdicts.h"

#include "constraints/verdict.h"

static const char *verdict(struct arena *arena, const struct occupancy *occupancy, uint32_t class,
                           uint32_t node)
{
    reason_vec reasons = {0};
    phrase_vec said = {0};
    /* Both are always asked, so that it shows if they disagree. */
    if (admits(occupancy, class, node))
        PUSH(arena, said, FITS);
    explain_refusal(occupancy, class, node, arena, &reasons);
    EACH (reason, reasons)
        PUSH(arena, said, *reason);
    return sorted_list(arena, said);
}

static const char *view_verdicts(struct arena *arena, const struct cluster *cluster)
{
    const struct policy policy = policy_default();
    struct text verdicts = {.arena = arena};
    struct problem problem;
    struct occupancy occupancy;
    problem_init(&problem, cluster, &policy);
    occupancy_init(&occupancy, &problem, CHECK_EXACT);
    const uint32_t class = problem.class_of[subject_pod(cluster) - cluster->pods.at];
    for (uint32_t node = 0; node < cluster->nodes.len; node++)
        text_format(&verdicts, "[%s]", verdict(arena, &occupancy, class, node));
    occupancy_free(&occupancy);
    problem_free(&problem);
    return text_chars(&verdicts);
}

void expect_verdicts(struct bench *bench, const char *const *common, const struct verdict_row *rows,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text want = {.arena = &bench->arena};
        for (size_t node = 0; node < MAX_NODES && rows[i].want[node]; node++)
            text_format(&want, "[%s]", rows[i].want[node]);
        expect_text(bench, rows[i].rule,
                    view_cluster(&bench->arena, common, rows[i].objects, view_verdicts),
                    text_chars(&want));
    }
}
