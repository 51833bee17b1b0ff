#include "planner/draft/score.h"

#include "constraints/wishes.h"

enum {
    WORK_WISHES = 3
};

void score_node(struct draft *draft, uint32_t node, int32_t sign)
{
    const uint32_t site = draft_node(draft, node)->site;
    const money cost = sign * site_cost(draft->problem, site);
    draft->score.cost += cost;
    draft->score.fallback +=
        (double)cost * site_tier(&draft->context->market, draft->problem, site);
    draft->notes.at[node].per_price = MONEY_UNIT / (double)MAX(sign * cost, 1000);
    if (node_is_launched(&draft->occupancy, node))
        draft->score.launches += (uint32_t)sign;
    else
        draft->score.stale +=
            sign * (draft->problem->protection.nodes[node].staleness != STALE_NOT);
}

static uint64_t layout_of(const struct draft *draft, uint32_t class, uint32_t site)
{
    uint64_t hash = 0;
    EACH (id, draft_class(draft, class)->feeds) {
        const struct tally *tally = &draft->problem->tallies.at[*id];
        if (tally_spans_nodes(tally))
            hash += rng_next(&(struct rng){(uint64_t) class << 32 | tally->domains[site]});
    }
    return hash;
}

/* Whatever an existing node takes need not be bought, so it counts for more than a full new one. */
static void add_worth(struct draft *draft, uint32_t node, double more)
{
    struct node_notes *notes = &draft->notes.at[node];
    const double before = notes->worth, after = notes->worth += more;
    const double weight = node_is_launched(&draft->occupancy, node) ? notes->per_price : 0;
    draft->score.tightness += weight > 0 ? (after * after - before * before) * weight : 2.5 * more;
}

static void use_local_storage(struct draft *draft, uint32_t class, uint32_t node, int32_t count)
{
    const struct local_storage *storage = &draft->context->local_storage;
    if (!storage->needs || node_is_launched(&draft->occupancy, node))
        return;
    EACH (need, storage->needs[class])
        draft->storage_room[need->index * storage->stride + node] -= need->value * count;
}

void score_add_pods(struct draft *draft, uint32_t class, uint32_t node, int32_t count)
{
    const struct pod_class *pods = draft_class(draft, class);
    const uint32_t site = draft_node(draft, node)->site;
    const bool weighed = draft->weighs_wishes && (pods->wishes.len || pods->likes.len);
    const int64_t penalty = weighed ? neighbour_penalty(&draft->occupancy, pods, node) : 0;
    const struct entry before = occupancy_add(&draft->occupancy, class, node, count);
    const struct entry after = {class, before.count + count, before.home};
    const int32_t evictions = entry_departures(after) - entry_departures(before);
    const double interruption_rate = draft->context->market.has_interruptions
                                         ? site_interruption_rate(&draft->problem->sites, site)
                                         : 0;
    draft->loose[class] -= count;
    draft->placed[class] += count;
    draft->notes.at[node].arrivals += entry_arrivals(after) - entry_arrivals(before);
    draft->notes.at[node].departures += evictions;
    draft->score.evictions += evictions;
    draft->score.stale -= pod_is_ousted(pods->sample) ? evictions : 0;
    draft->score.cost += evictions * pods->eviction_cost +
                         count * (money)(interruption_rate * (double)pods->eviction_cost);
    if (weighed) {
        const int64_t more = neighbour_penalty(&draft->occupancy, pods, node) - penalty +
                             count * site_penalty(pods, site);
        draft->score.unmet += more;
        draft->score.cost += more * (draft->problem->policy->preference_cost / WISH_UNIT);
        draft->work += WORK_WISHES;
    }
    use_local_storage(draft, class, node, count);
    if (pods->gang != NONE)
        draft->gang_members[pods->gang] += count;
    if (pods->role == ROLE_MOVABLE)
        draft->score.layout += (uint64_t)count * layout_of(draft, class, site);
    add_worth(draft, node, count * draft_value(draft, class));
}

void score_switch_node(struct draft *draft, uint32_t node, uint32_t site, bool open)
{
    if (open)
        occupancy_open(&draft->occupancy, node, site);
    else
        occupancy_close(&draft->occupancy, node);
    draft->notes.at[node].worth = 0;
    score_node(draft, node, open ? 1 : -1);
}
