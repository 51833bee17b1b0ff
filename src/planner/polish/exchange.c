#include "planner/polish/exchange.h"

#include "planner/draft/fit.h"

static bool stays_within_action(const struct search *search, const struct exchange *exchange)
{
    const struct draft *draft = search->draft;
    const uint32_t from = group_of(&search->groups, exchange->from),
                   to = group_of(&search->groups, exchange->to);
    const bool all_pending =
        draft_class(draft, exchange->class)->role == ROLE_PENDING &&
        (exchange->other == NONE || draft_class(draft, exchange->other)->role == ROLE_PENDING);
    return search->groups.single || from == to || from == NONE || (all_pending && to == NONE);
}

static bool place_kindly(struct draft *draft, uint32_t class, uint32_t node)
{
    const struct fit fit = fit_of(draft, class);
    if (fit.accelerators > 0 ? fit_strands(&fit, node) > 0 : idle_accelerators(draft, node) > 0)
        return false;
    return draft_place(draft, class, node);
}

bool exchange_pods(struct search *search, const struct exchange *exchange)
{
    struct draft *draft = search->draft;
    const size_t mark = draft_mark(draft);
    if (!stays_within_action(search, exchange))
        return false;
    draft_lift(draft, exchange->class, exchange->from, 1);
    if (exchange->other != NONE)
        draft_lift(draft, exchange->other, exchange->to, 1);
    if (!place_kindly(draft, exchange->class, exchange->to) ||
        (exchange->other != NONE && !place_kindly(draft, exchange->other, exchange->from))) {
        draft_undo(draft, mark);
        return false;
    }
    if (node_is_launched(&draft->occupancy, exchange->from) &&
        !draft_node(draft, exchange->from)->entries.len)
        draft_close(draft, exchange->from);
    return true;
}

static bool has_room_after_swap(const struct draft *draft, uint32_t comes, uint32_t goes,
                                uint32_t node)
{
    EACH (need, draft_class(draft, comes)->needs)
        if (need->value > occupancy_room(&draft->occupancy, node, need->index) +
                              class_need(draft_class(draft, goes), need->index))
            return false;
    return true;
}

bool exchange_draw(struct draft *draft, struct exchange *exchange)
{
    const struct pod_class *class = draft_class(draft, exchange->class);
    exchange->to = rng_below(&draft->rng, draft->occupancy.nodes.len);
    exchange->other = NONE;
    const struct berth *berth = draft_node(draft, exchange->to);
    draft->work += 3;
    if (!berth->open || exchange->to == exchange->from || !bit_test(class->sites, berth->site))
        return false;
    if (class_fits_node(&draft->occupancy, class, exchange->to) &&
        (!draft->notes.at[exchange->to].arrivals || rng_chance(&draft->rng, 0.7)))
        return true;
    const size_t len = berth->entries.len, start = len ? rng_below(&draft->rng, len) : 0;
    for (size_t i = 0; i < len; i++) {
        const struct entry entry = berth->entries.at[(start + i) % len];
        draft->work++;
        exchange->other = entry.class;
        if (entry_arrivals(entry) && entry.class != exchange->class &&
            has_room_after_swap(draft, exchange->class, entry.class, exchange->to) &&
            has_room_after_swap(draft, entry.class, exchange->class, exchange->from))
            return true;
    }
    return false;
}

id_vec sibling_sites(struct draft *draft, uint32_t node)
{
    const struct market *market = &draft->context->market;
    const struct berth *berth = draft_node(draft, node);
    EACH (id, market->suitable[berth->entries.at[0].class]) {
        const id_vec sites = market->machines.at[*id].sites;
        draft->work++;
        if (ids_contain(sites.at, sites.len, berth->site))
            return sites;
    }
    return (id_vec){0};
}

bool exchange_conclude(struct search *search, struct score before, bool worthwhile)
{
    const bool shifts = !search->groups.single && search->draft->score.layout != before.layout;
    const bool brings_squatter_back = search->draft->score.stale > before.stale;
    const bool kept =
        worthwhile && !shifts && !brings_squatter_back && search_commit(search, before);
    if (!kept)
        draft_undo(search->draft, 0);
    arena_reset(&search->draft->scratch);
    return kept;
}
