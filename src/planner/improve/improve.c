#include "planner/improve/improve.h"

#include "planner/improve/neighbourhood.h"
#include "planner/improve/parts.h"

static enum outcome try_for_room(struct search *search)
{
    struct draft *draft = search->draft;
    struct repack move = repack_within(INT64_MAX);
    choose_for_class(search, search->waiting.at[rng_below(&draft->rng, search->waiting.len)],
                     &move);
    const uint32_t gang = draft_class(draft, move.waiting.at[0])->gang;
    for (size_t i = 0; gang != NONE && i < search->waiting.len; i++)
        if (draft_class(draft, search->waiting.at[i])->gang == gang)
            PUSH(&draft->scratch, move.waiting, search->waiting.at[i]);
    for (uint32_t more = rng_below(&draft->rng, 8); more > 0; more--) {
        const uint32_t class = search->waiting.at[rng_below(&draft->rng, search->waiting.len)];
        if (!class_awaits_gang(draft, class))
            PUSH(&draft->scratch, move.waiting, class);
    }
    return search_try(search, &move);
}

bool find_more_room(struct search *search)
{
    struct draft *draft = search->draft;
    const uint64_t end = draft->work + search->budget.rationing;
    uint64_t limit = draft->work + search->budget.fruitless;
    const uint32_t patience = search->budget.patience * 3;
    bool found = false;
    search_take_stock(search);
    for (uint32_t idle = 0; search->waiting.len && idle < patience && draft_has_time(draft, limit);
         idle++) {
        const enum outcome outcome = try_for_room(search);
        arena_reset(&draft->scratch);
        if (outcome != OUTCOME_UNDONE)
            search_take_stock(search);
        if (outcome == OUTCOME_CHEAPER)
            idle /= 2;
        if (outcome == OUTCOME_MORE_PLACED) {
            idle = 0;
            found = true;
            limit = MIN(draft->work + search->budget.fruitless, end);
        }
    }
    return found;
}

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
