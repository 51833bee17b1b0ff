/* Repacks nodes at random, with pods that are left out among those to place. */
#include "planner/improve/improve.h"

#include "planner/improve/neighbourhood.h"

static bool holds_friend(const struct draft *draft, const struct pod_class *class, uint32_t node)
{
    EACH (tally, class->seeks)
        if (occupancy_count(&draft->occupancy, *tally, node))
            return true;
    return false;
}

static void choose_for_class(struct search *search, uint32_t class, struct repack *move)
{
    enum {
        MOST_DRAWS = 80
    };
    struct draft *draft = search->draft;
    const struct pod_class *pods = draft_class(draft, class);
    const size_t nodes = draft->occupancy.nodes.len, wanted = 1 + rng_below(&draft->rng, 6);
    PUSH(&draft->scratch, move->waiting, class);
    for (uint32_t node = 0; pods->seeks.len && node < nodes && move->emptied.len < wanted; node++)
        if (draft_node(draft, node)->open && holds_friend(draft, pods, node))
            node_set_add(&move->emptied, node);
    for (int draws = 0; nodes && draws < MOST_DRAWS && move->emptied.len < wanted; draws++) {
        const uint32_t node = rng_below(&draft->rng, nodes);
        if (draft_node(draft, node)->open &&
            (move->emptied.len || bit_test(pods->sites, draft_node(draft, node)->site)))
            node_set_add(&move->emptied, node);
    }
    for (size_t i = 0; search->consolidating && i < move->emptied.len; i++) {
        const uint32_t node = move->emptied.at[i];
        if (node_is_launched(&draft->occupancy, node) || (i && rng_chance(&draft->rng, 0.6)))
            continue;
        node_set_add(node_is_removable(draft->problem, node) && rng_chance(&draft->rng, 0.25)
                         ? &move->drained
                         : &move->loosened,
                     node);
    }
    choose_nearly_all(search, move);
    move->reach_all = search->consolidating && rng_chance(&draft->rng, 0.5);
    draft->work += 20 + (pods->seeks.len ? nodes : 0);
}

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
