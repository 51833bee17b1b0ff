#include "planner/planner.h"

#include "planner/construct.h"
#include "planner/fit.h"
#include "planner/improve.h"
#include "planner/sequence.h"
#include "planner/transcribe.h"

static void context_init(struct context *context, struct problem *problem)
{
    *context =
        (struct context){.problem = problem, .scanner = scanner_choose(problem->policy->portable)};
    market_init(&context->market, &problem->arena, problem);
    valuation_init(&context->valuation, &problem->arena, problem, &context->market);
    accelerators_survey(context, &problem->arena);
}

static void search(struct draft *draft)
{
    const struct budget budget = budget_for(draft->problem);
    const id_vec classes = hopeful_classes(draft);
    progress_report(draft->problem->policy->progress, "placing pods", -1);
    construct(draft, classes, &budget);
    improve(draft, classes, &budget);
    even_out(draft, &budget);
}

void make_plan(const struct cluster *cluster, const struct policy *policy, struct arena *arena,
               struct plan *plan)
{
    enum {
        MOST_REPLAYS = 3
    };
    struct problem problem;
    struct context context;
    struct draft drafts[2], *target = &drafts[0], *replay = &drafts[1];
    problem_init(&problem, cluster, policy);
    context_init(&context, &problem);
    draft_init(target, &context, CHECK_AHEAD);
    search(target);

    /* A replay that had to improvise is the next one's target, which drops launches left unused. */
    for (int replays = 1;; replays++) {
        draft_init(replay, &context, CHECK_EXACT);
        const bool as_planned = sequence(target, replay);
        draft_free(target);
        if (as_planned || replays == MOST_REPLAYS)
            break;
        target = replay;
        replay = &drafts[target == &drafts[0]];
    }
    transcribe(replay, arena, plan);
    draft_free(replay);
    problem_free(&problem);
}
