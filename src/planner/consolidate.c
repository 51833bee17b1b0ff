#include "planner/improve.h"

#include "planner/neighbourhood.h"

static int32_t evictions_to_empty(const struct draft *draft, uint32_t node)
{
    int32_t count = 0;
    EACH (entry, draft_node(draft, node)->entries)
        count += draft_class(draft, entry->class)->role == ROLE_MOVABLE
                     ? MIN(entry->count, entry->home)
                     : 0;
    return count;
}

static bool is_stale(const struct draft *draft, uint32_t node)
{
    return draft->problem->protection.nodes[node].staleness != STALE_NOT;
}

/* A move that takes a stale node away may cost anything. */
static money limit_for(const struct search *search, const struct repack *move)
{
    EACH (node, move->drained)
        if (is_stale(search->draft, *node))
            return INT64_MAX;
    /* A surcharge makes it worth paying for evictions that are taken back. */
    return move->restored.len || move->loosened.len ? INT64_MAX : search->draft->score.cost;
}

static bool try_to_drain(struct search *search, uint32_t node, bool reach_all)
{
    struct draft *draft = search->draft;
    struct repack move = repack_within(0);
    node_set_add(&move.drained, node);
    move.reach_all = reach_all;
    move.cost_limit = limit_for(search, &move);
    const bool done = search_try(search, &move) >= OUTCOME_CHEAPER;
    arena_reset(&draft->scratch);
    return done;
}

enum sweep {
    SWEEP_CERTAIN, /* only the nodes that are empty or stale */
    SWEEP_ALL,
};

/* Tries each node by itself, those that save most for an eviction first. Random moves find most of
 * what there is to find; this leaves nothing obvious to chance. Returns whether it removed any. */
static bool sweep(struct search *search, enum sweep which, uint64_t work_limit)
{
    struct draft *draft = search->draft;
    struct arena arena = {0};
    ranked_vec order = {0};
    bool any = false;
    for (uint32_t node = 0; node < draft->problem->sites.existing; node++) {
        const bool certain = is_stale(draft, node) || !draft_node(draft, node)->pods;
        if (draft_node(draft, node)->open && node_is_removable(draft->problem, node) &&
            (certain || which == SWEEP_ALL))
            PUSH(&arena, order,
                 (struct ranked){-(double)site_cost(draft->problem, node) /
                                     (0.01 + evictions_to_empty(draft, node)),
                                 node});
    }
    SORT(order, ranked_compare);
    EACH (next, order) {
        const bool in_time = draft->work < work_limit;
        if ((uint64_t)(draft->score.evictions + evictions_to_empty(draft, next->id)) >
                draft->problem->policy->max_evictions ||
            !(in_time || which == SWEEP_CERTAIN))
            continue;
        any |= try_to_drain(search, next->id, in_time) ||
               (in_time && try_to_drain(search, next->id, false));
    }
    arena_free(&arena);
    return any;
}

/* Under --max-evictions, each eviction is surcharged, so that the moves which save most for each
 * are made first. The surcharge follows a schedule that has spent the allowance by half time. */
static void adjust_surcharge(struct search *search, double done)
{
    const struct draft *draft = search->draft;
    const double allowed = (double)draft->problem->policy->max_evictions;
    const double due = 0.97 * allowed * MIN(done / 0.5, 1);
    const double surcharge = (double)search->surcharge;
    search->surcharge = (money)((double)draft->score.evictions < due
                                    ? surcharge * 0.97
                                    : MIN(surcharge * 1.03 + 1000, MONEY_UNIT * 100));
    if (done > 0.9)
        search->surcharge = 0;
}

static money first_surcharge(const struct search *search)
{
    const struct draft *draft = search->draft;
    const bool scarce = draft->problem->policy->max_evictions < draft->problem->movable_pods &&
                        !search->groups.single;
    return scarce ? 2 * draft->score.cost / (money)MAX(draft->problem->movable_pods, 1) : 0;
}

static bool try_at_random(struct search *search)
{
    struct draft *draft = search->draft;
    struct repack move = repack_within(0);
    const double launched_share = draft->score.launches ? 0.55 : 0;
    if (!(rng_chance(&draft->rng, launched_share) ? choose_around_launch(search, &move)
                                                  : choose_consolidation(search, &move)))
        return false;
    move.cost_limit = limit_for(search, &move);
    move.reach_all = search->groups.single && rng_chance(&draft->rng, 0.2);
    return search_try(search, &move) >= OUTCOME_CHEAPER;
}

static void search_at_random(struct search *search, uint64_t work)
{
    enum {
        CHECKPOINTS = 600
    };
    struct draft *draft = search->draft;
    const uint64_t start = draft->work,
                   patience = search->budget.patience * (2 + draft->problem->sites.existing / 8);
    const bool rationed = first_surcharge(search) > 0;
    uint64_t checkpoint = start;
    search->surcharge = first_surcharge(search);
    for (uint64_t idle = 0; (idle < patience || rationed) && draft->work - start < work; idle++) {
        if (try_at_random(search)) {
            idle = 0;
            checkpoint = search->groups.single ? 0 : checkpoint;
        }
        arena_reset(&draft->scratch);
        draft->work += 10;
        if (draft->work < checkpoint)
            continue;
        const double done = (double)(draft->work - start) / (double)work;
        checkpoint = draft->work + work / CHECKPOINTS;
        search_take_stock(search);
        if (rationed)
            adjust_surcharge(search, done);
        progress_report(draft->problem->policy->progress, "consolidating", done);
    }
    search->surcharge = 0;
}

void consolidate(struct search *search, uint64_t work)
{
    struct draft *draft = search->draft;
    search->consolidating = true;
    find_more_room(search);
    draft->spares_accelerators = true;
    sweep(search, SWEEP_CERTAIN, draft->work + work / 8);
    search_at_random(search, work);
    const uint64_t limit = draft->work + work / 4 + search->budget.rationing;
    while (sweep(search, SWEEP_ALL, limit))
        continue;
    draft->spares_accelerators = false;
    find_more_room(search);
}
