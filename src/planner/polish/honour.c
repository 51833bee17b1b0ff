/* Meets preferences wherever that is free, or costs less than --preference-cost. */
#include "constraints/wishes.h"
#include "planner/draft/judge.h"
#include "planner/improve/neighbourhood.h"
#include "planner/pack/one_pod.h"
#include "planner/pack/place.h"
#include "planner/pack/resize.h"
#include "planner/polish/exchange.h"
#include "planner/polish/polish.h"

struct complaint {
    uint32_t class;
    uint32_t node;
};

/* Without a price on preferences, a running pod is never evicted for one. */
static bool may_leave(const struct draft *draft, struct complaint complaint)
{
    const struct entry entry = occupancy_entry(&draft->occupancy, complaint.class, complaint.node);
    return entry_arrivals(entry) ||
           (entry.count && draft_class(draft, entry.class)->role == ROLE_MOVABLE &&
            draft->problem->policy->preference_cost > 0);
}

/* The pod goes without something, or is in the way of another pod's wish. */
static bool is_grounded(struct draft *draft, struct complaint complaint)
{
    const struct pod_class *class = draft_class(draft, complaint.class);
    const int64_t before = draft->score.unmet;
    reason_vec unmet = {0};
    if ((!class->likes.len && !class->wishes.len) || !may_leave(draft, complaint))
        return false;
    list_unmet(&draft->occupancy, class, complaint.node, &draft->scratch, &unmet);
    draft_lift(draft, complaint.class, complaint.node, 1);
    const bool relieves = draft->score.unmet < before;
    draft_undo(draft, 0);
    return unmet.len || relieves;
}

static bool keep_if_better(struct search *search, struct score before, uint32_t vacated)
{
    struct draft *draft = search->draft;
    const bool helps = draft->score.unmet < before.unmet;
    if (helps && node_is_launched(&draft->occupancy, vacated) && draft_node(draft, vacated)->open)
        node_shrink(draft, vacated);
    return exchange_conclude(search, before, helps && score_compare(draft->score, before) < 0);
}

static bool try_exchange(struct search *search, const struct exchange *exchange)
{
    const struct score before = search->draft->score;
    return exchange_pods(search, exchange) && keep_if_better(search, before, exchange->from);
}

static bool try_other_nodes(struct search *search, struct complaint complaint)
{
    enum {
        MOST_NODES = 100,
        SWAPS = 16
    };
    struct draft *draft = search->draft;
    const struct pod_class *class = draft_class(draft, complaint.class);
    const size_t count = draft->occupancy.nodes.len, start = rng_below(&draft->rng, count);
    const int64_t penalty = site_penalty(class, draft_node(draft, complaint.node)->site);
    const bitword *roomy = nodes_with_room(draft, complaint.class);
    struct exchange exchange = {complaint.class, complaint.node, NONE, NONE};
    uint32_t nodes[MOST_NODES];
    size_t found = 0;
    for (size_t i = 0; i < count && found < MOST_NODES; i++) {
        const uint32_t node = (uint32_t)((start + i) % count);
        if (bit_test(roomy, node) && node != complaint.node &&
            (class->wishes.len || site_penalty(class, draft_node(draft, node)->site) < penalty))
            nodes[found++] = node;
    }
    draft->work += count / 4;
    for (size_t i = 0; i < found; i++) {
        exchange.to = nodes[i];
        if (try_exchange(search, &exchange))
            return true;
    }
    for (int swaps = 0; swaps < SWAPS; swaps++)
        if (exchange_draw(draft, &exchange) && try_exchange(search, &exchange))
            return true;
    return false;
}

static bool try_own_node(struct search *search, struct complaint complaint)
{
    struct draft *draft = search->draft;
    const struct score before = draft->score;
    draft_lift(draft, complaint.class, complaint.node, 1);
    if (node_is_launched(&draft->occupancy, complaint.node) &&
        !draft_node(draft, complaint.node)->entries.len)
        draft_close(draft, complaint.node);
    draft->insists = true;
    const bool launched = purchase_for_one(draft, complaint.class) != NONE;
    draft->insists = false;
    return launched ? keep_if_better(search, before, complaint.node)
                    : exchange_conclude(search, before, false);
}

static bool try_repacking(struct search *search, uint32_t node)
{
    enum {
        TRIES = 6
    };
    struct draft *draft = search->draft;
    const id_vec siblings =
        node_is_launched(&draft->occupancy, node) ? sibling_sites(draft, node) : (id_vec){0};
    EACH (site, siblings) {
        const struct score before = draft->score;
        if (*site != draft_node(draft, node)->site && node_relaunch(draft, node, *site) &&
            keep_if_better(search, before, node))
            return true;
    }
    for (int tries = 0; tries < TRIES && draft_node(draft, node)->open; tries++) {
        struct repack move = repack_within(INT64_MAX);
        choose_around(search, node, &move);
        move.drained.len = move.loosened.len = 0;
        move.insists = true;
        const enum outcome outcome = search_try(search, &move);
        arena_reset(&draft->scratch);
        if (outcome >= OUTCOME_CHEAPER)
            return true;
    }
    return false;
}

static bool hear_node(struct search *search, uint32_t node, bool thoroughly)
{
    struct draft *draft = search->draft;
    bool helped = false, unheard = false;
    for (size_t i = 0; draft_node(draft, node)->open && i < draft_node(draft, node)->entries.len;
         i++) {
        const struct complaint complaint = {draft_node(draft, node)->entries.at[i].class, node};
        while (draft_node(draft, node)->open && is_grounded(draft, complaint)) {
            if (!try_other_nodes(search, complaint) &&
                !(thoroughly && try_own_node(search, complaint))) {
                unheard = true;
                break;
            }
            helped = true;
        }
        arena_reset(&draft->scratch);
    }
    if (thoroughly && unheard && draft->notes.at[node].arrivals && draft_node(draft, node)->open)
        helped |= try_repacking(search, node);
    return helped;
}

void honour_wishes(struct search *search)
{
    struct draft *draft = search->draft;
    const uint64_t limit = draft->work + search->budget.improvement / 2;
    const uint32_t patience = 2 + search->budget.patience / 100;
    draft->weighs_wishes = true;
    draft->spares_accelerators = true;
    for (uint32_t idle = 0, round = 0; idle < patience && draft_has_time(draft, limit);
         idle++, round++) {
        search_take_stock(search);
        for (uint32_t node = 0; node < draft->occupancy.nodes.len && draft_has_time(draft, limit);
             node++) {
            draft->occupancy.strictness = CHECK_SETTLED;
            if (hear_node(search, node, round > 0))
                idle = 0;
        }
    }
}
