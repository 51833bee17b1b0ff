/* Repacks launched nodes at random, and keeps what is cheaper. */
#include "planner/improve/improve.h"

#include "planner/improve/neighbourhood.h"
#include "planner/improve/parts.h"

static bool try_around_launch(struct search *search)
{
    const struct score score = search->draft->score;
    /* Moving to a pool of more weight may cost more. */
    struct repack move = repack_within(score.fallback > 0.5 ? INT64_MAX : score.cost);
    move.may_disregard_weight = true;
    return choose_around_launch(search, &move) && search_try(search, &move) >= OUTCOME_CHEAPER;
}

void cut_launch_cost(struct search *search, uint64_t work)
{
    enum {
        STINT_WORK = 1500000
    };
    struct draft *draft = search->draft;
    const uint64_t start = draft->work, launched = draft->score.launches;
    const uint64_t patience = launched ? search->budget.patience * (1 + launched / 8) : 0;
    for (uint64_t idle = 0, unreported = 0;
         idle < patience && draft_has_time(draft, start + work);) {
        const struct stint stint = search_for_a_while(search, try_around_launch,
                                                      MIN(STINT_WORK, start + work - draft->work));
        idle = stint.has_gained ? 1 : idle + stint.tries;
        unreported += stint.tries;
        if (unreported < 256)
            continue;
        unreported = 0;
        progress_report(draft->problem->policy->progress, "searching for cheaper nodes",
                        MIN((double)(draft->work - start) / (double)work, 1));
    }
}
