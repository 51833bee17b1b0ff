#include "planner/neighbourhood.h"

#include "constraints/tallies.h"

enum {
    MOST_MISSES = 24
};

static double node_cost(const struct draft *draft, uint32_t node)
{
    return money_units(site_cost(draft->problem, draft_node(draft, node)->site));
}

static double waste(const struct draft *draft, uint32_t node)
{
    return node_cost(draft, node) - draft->notes.at[node].worth;
}

double tightness(const struct draft *draft, uint32_t node)
{
    const double worth = draft->notes.at[node].worth;
    if (!draft_node(draft, node)->open)
        return 0;
    /* Whatever an existing node takes need not be bought. */
    return node_is_launched(&draft->occupancy, node)
               ? worth * worth / MAX(node_cost(draft, node), 1e-9)
               : 2.5 * worth;
}

/* Whether the pods of `like`, judging by one of them, could go on `node`. */
static bool is_compatible(struct draft *draft, uint32_t like, uint32_t node)
{
    if (like == NONE || !draft_node(draft, like)->entries.len)
        return true;
    const struct berth *berth = draft_node(draft, like);
    const struct pod_class *class =
        draft_class(draft, berth->entries.at[rng_below(&draft->rng, berth->entries.len)].class);
    const uint32_t site = draft_node(draft, node)->site;
    return !class_is_placeable(class) ||
           (bit_test(class->sites, site) &&
            (!node_is_launched(&draft->occupancy, node) ||
             class_fits_room(class, site_shell(draft->problem, site)->room)));
}

static uint32_t draw_near(struct draft *draft, int draws, uint32_t like)
{
    const uint32_t existing = draft->problem->sites.existing;
    const size_t launched = draft->occupancy.nodes.len - existing;
    uint32_t best = NONE;
    for (int misses = 0; launched && draws > 0 && misses < MOST_MISSES;) {
        const uint32_t node = existing + rng_below(&draft->rng, launched);
        draft->work += 2;
        if (!draft_node(draft, node)->open || node == like ||
            (misses < MOST_MISSES / 2 && !is_compatible(draft, like, node))) {
            misses++;
            continue;
        }
        draws--;
        if (best == NONE || waste(draft, node) > waste(draft, best))
            best = node;
    }
    return best;
}

uint32_t draw_launched(struct draft *draft, int draws)
{
    return draw_near(draft, draws, NONE);
}

static uint32_t draw_existing(struct draft *draft)
{
    const uint32_t existing = draft->problem->sites.existing;
    return existing ? rng_below(&draft->rng, existing) : NONE;
}

void choose_companions(struct draft *draft, id_vec hosts, struct repack *move)
{
    enum {
        ENOUGH_PODS = 150
    };
    struct rng *rng = &draft->rng;
    const uint32_t first = move->emptied.at[0];
    int32_t pods = draft_node(draft, first)->pods;
    for (uint32_t more = rng_below(rng, rng_chance(rng, 0.2) ? 8 : 4);
         more > 0 && (pods < ENOUGH_PODS || move->emptied.len < 2); more--) {
        const bool existing = hosts.len && rng_chance(rng, 0.4);
        const uint32_t node = existing ? hosts.at[rng_below(rng, hosts.len)]
                                       : draw_near(draft, 1 + (int)rng_below(rng, 3), first);
        node_set_add(&move->emptied, node);
        pods += node == NONE ? 0 : draft_node(draft, node)->pods;
    }
    for (uint32_t more = rng_below(rng, 6); more > 0; more--)
        node_set_add(&move->receivers, draft->problem->sites.existing && rng_chance(rng, 0.4)
                                           ? draw_existing(draft)
                                           : draw_near(draft, 3, first));
}

static bool holds_friend(const struct draft *draft, const struct pod_class *class, uint32_t node)
{
    EACH (tally, class->seeks)
        if (occupancy_count(&draft->occupancy, *tally, node))
            return true;
    return false;
}

void choose_for_class(struct draft *draft, uint32_t class, struct repack *move)
{
    const struct pod_class *pods = draft_class(draft, class);
    const size_t nodes = draft->occupancy.nodes.len, wanted = 1 + rng_below(&draft->rng, 6);
    PUSH(&draft->scratch, move->waiting, class);
    for (uint32_t node = 0; pods->seeks.len && node < nodes && move->emptied.len < wanted; node++)
        if (draft_node(draft, node)->open && holds_friend(draft, pods, node))
            node_set_add(&move->emptied, node);
    for (int draws = 0; nodes && draws < 4 * MOST_MISSES && move->emptied.len < wanted; draws++) {
        const uint32_t node = rng_below(&draft->rng, nodes);
        if (draft_node(draft, node)->open &&
            (move->emptied.len || bit_test(pods->sites, draft_node(draft, node)->site)))
            node_set_add(&move->emptied, node);
    }
    draft->work += 20 + (pods->seeks.len ? nodes : 0);
}
