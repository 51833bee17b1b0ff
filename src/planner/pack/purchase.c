#include "planner/pack/purchase.h"

#include "constraints/tallies.h"
#include "planner/draft/judge.h"
#include "planner/pack/resize.h"
#include "planner/pack/shortlist.h"

/* Classes on the shelf at once; the rest of it is for those that swaps put back. */
enum {
    WINDOW = 256
};

/* A node that was filled and then undone. */
struct trial {
    change_vec changes;
    uint32_t node;
    uint32_t machine;
    double efficiency;
};

/* The cheapest way found to end the purchase early, with one node for all that was left. */
struct ending {
    change_vec changes;
    size_t mark;
    struct score score;
};

struct buyer {
    struct draft *draft;
    const struct market *market;
    const struct purchase_terms *terms;
    struct shelf *shelf;
    id_vec queue;
    size_t next;
    double queued_value;
    id_vec stuck; /* classes for which nothing could be launched when their turn came */
    struct outlook outlook;
    id_vec candidates;
    id_vec seed_sites; /* those of the first candidate that suit the seed */
    struct trial best;
    struct ending ending;
    bool has_riders;
    bool zones_differ;
    uint32_t first_variant;
    uint32_t refusals; /* of the seed */
};

static double loose_value(const struct draft *draft, uint32_t class)
{
    return draft->loose[class] * draft_value(draft, class);
}

static bool has_affinity(const struct pod_class *class)
{
    return class->seeks.len || class->is_sought;
}

/* Classes for the same machines come together, in random order so that any stretch of the queue is
 * a fair sample. Those that need many nodes keep clear of the end. Those that affinity ties
 * together stay side by side, so that they are on the shelf at the same time. */
static void form_queue(struct buyer *buyer, id_vec classes)
{
    struct draft *draft = buyer->draft;
    ranked_vec order = {0};
    TABLE(double) places = {0}; /* by affinity group */
    buyer->queue.len = buyer->next = 0;
    buyer->queued_value = 0;
    EACH (class, classes) {
        if (draft->loose[*class] <= 0 || buyer->market->first_fit[*class] == NONE)
            continue;
        const id_vec suitable = buyer->market->suitable[*class];
        const double group = (double)suitable.len + 1e5 * suitable.at[0];
        const double luck = classes.len > WINDOW ? rng_unit(&draft->rng) : 0;
        double place = group + luck * (nodes_needed(draft, *class) > 1 ? 0.85 : 1);
        if (classes.len > WINDOW && has_affinity(draft_class(draft, *class))) {
            const uint32_t tied = draft->context->affinity_group[*class];
            if (!TABLE_GET(places, tied))
                TABLE_PUT(&draft->scratch, places, tied, place);
            place = *TABLE_GET(places, tied);
        }
        PUSH(&draft->scratch, order, (struct ranked){place, *class});
    }
    if (order.len > WINDOW)
        SORT(order, ranked_compare);
    EACH (entry, order) {
        PUSH(&draft->scratch, buyer->queue, entry->id);
        buyer->queued_value += loose_value(draft, entry->id);
    }
}

static bool share_a_machine(const struct market *market, uint32_t a, uint32_t b)
{
    const id_vec left = market->suitable[a], right = market->suitable[b];
    size_t i = 0, j = 0;
    while (i < left.len && j < right.len && left.at[i] != right.at[j])
        ++*(left.at[i] < right.at[j] ? &i : &j);
    return i < left.len && j < right.len;
}

/* Classes for other machines wait for an empty shelf. Let in a few at a time, they would find few
 * others to share a node with. */
static bool next_must_wait(const struct buyer *buyer)
{
    return buyer->queue.len > WINDOW && buyer->shelf->len && buyer->next &&
           !share_a_machine(buyer->market, buyer->queue.at[buyer->next - 1],
                            buyer->queue.at[buyer->next]);
}

static bool has_place_for_next(const struct buyer *buyer)
{
    const uint32_t *groups = buyer->draft->context->affinity_group;
    if (buyer->next &&
        groups[buyer->queue.at[buyer->next]] == groups[buyer->queue.at[buyer->next - 1]])
        return buyer->shelf->len < (WINDOW + SHELF_CAPACITY) / 2;
    return buyer->shelf->len < WINDOW && !next_must_wait(buyer);
}

static void restock(struct buyer *buyer)
{
    struct shelf *shelf = buyer->shelf;
    for (uint32_t i = shelf->len; i-- > 0;)
        if (buyer->draft->loose[shelf->classes[i]] <= 0)
            shelf_drop(shelf, i);
    while (buyer->next < buyer->queue.len && has_place_for_next(buyer)) {
        const uint32_t class = buyer->queue.at[buyer->next++];
        buyer->queued_value -= loose_value(buyer->draft, class);
        shelf_add(shelf, class);
    }
}

static bool needs_another_class(const struct pod_class *class)
{
    EACH (tally, class->seeks)
        if (!class_feeds(class, *tally))
            return true;
    return false;
}

/* A pod that needs a friend goes along with the friend, and is a seed only as a last resort. */
static uint32_t choose_seed(const struct buyer *buyer)
{
    const struct shelf *shelf = buyer->shelf;
    uint32_t seed = 0;
    float best = -1;
    for (uint32_t i = 0; i < shelf->len; i++) {
        const struct pod_class *class = draft_class(buyer->draft, shelf->classes[i]);
        const float claim = needs_another_class(class) ? 0 : shelf->appeal[i];
        if (claim > best) {
            best = claim;
            seed = i;
        }
    }
    return seed;
}

static bool is_available(const struct buyer *buyer, const struct machine *machine, uint32_t class)
{
    return class_fits_room(draft_class(buyer->draft, class), machine->room) &&
           (!buyer->market->has_limits ||
            !occupancy_exceeded_limit(&buyer->draft->occupancy, machine->sites.at[0]));
}

static bool is_liked(const struct draft *draft, const struct machine *machine, uint32_t class)
{
    if (!draft->insists)
        return true;
    EACH (site, machine->sites)
        if (bit_test(draft_class(draft, class)->liked, *site))
            return true;
    return false;
}

static bool has_better_tier(const struct buyer *buyer, uint32_t class, uint32_t tier)
{
    EACH (id, buyer->market->suitable[class]) {
        const struct machine *machine = &buyer->market->machines.at[*id];
        buyer->draft->work++;
        if (machine->tier >= tier)
            return false;
        if (is_available(buyer, machine, class))
            return true;
    }
    return false;
}

/* Whether a class could go somewhere that the seed could, judging by one machine. */
static bool may_share(const struct buyer *buyer, uint32_t class)
{
    const struct pod_class *pods = draft_class(buyer->draft, class),
                           *seed = draft_class(buyer->draft, buyer->outlook.seed);
    if (pods->sites == seed->sites)
        return true;
    EACH (site, buyer->seed_sites)
        if (bit_test(pods->sites, *site))
            return true;
    return false;
}

static void survey(struct buyer *buyer, uint32_t tier, int32_t most_nodes)
{
    const struct draft *draft = buyer->draft;
    struct shelf *shelf = buyer->shelf;
    struct outlook *outlook = &buyer->outlook;
    memset(outlook->demand, 0, draft->problem->resources.len * sizeof *outlook->demand);
    outlook->value = 0;
    buyer->seed_sites.len = 0;
    EACH (site, buyer->market->machines.at[buyer->candidates.at[0]].sites)
        if (bit_test(draft_class(draft, outlook->seed)->sites, *site))
            PUSH(&buyer->draft->scratch, buyer->seed_sites, *site);
    buyer->has_riders = buyer->zones_differ = false;
    for (uint32_t i = 0; i < shelf->len; i++) {
        const uint32_t class = shelf->classes[i];
        const struct pod_class *pods = draft_class(draft, class);
        const double count = MIN(draft->loose[class], pods->most_per_node);
        shelf->rides[i] = tier > buyer->market->own_tier[class] && class != outlook->seed &&
                          !buyer->terms->count_riders && has_better_tier(buyer, class, tier);
        buyer->has_riders |= shelf->rides[i];
        buyer->zones_differ |=
            pods->zonal || pods->sites != draft_class(draft, outlook->seed)->sites;
        if (shelf->rides[i] || !may_share(buyer, class))
            continue;
        outlook->value += count * draft_value(draft, class);
        EACH (need, pods->needs)
            outlook->demand[need->index] += count * (double)need->value;
    }
    double all = MAX(buyer->queued_value, 0);
    for (uint32_t i = 0; i < shelf->len; i++)
        all += loose_value(draft, shelf->classes[i]);
    outlook->pods = outlook->demand[RESOURCE_PODS];
    outlook->ideal_cost = most_nodes > 1 ? 1.3 * all / most_nodes : 1e30;
    buyer->draft->work += shelf->len;
}

static bool nothing_is_left(const struct buyer *buyer)
{
    for (uint32_t i = 0; i < buyer->shelf->len; i++)
        if (buyer->draft->loose[buyer->shelf->classes[i]] > 0)
            return false;
    return buyer->next == buyer->queue.len && !buyer->stuck.len;
}

/* Returns whether the seed is admitted there at all. */
static bool try_site(struct buyer *buyer, uint32_t machine, uint32_t site)
{
    struct draft *draft = buyer->draft;
    const uint32_t seed = buyer->outlook.seed;
    const size_t mark = draft_mark(draft);
    const money before = draft->score.cost;
    const uint32_t node = draft_launch(draft, site);
    const bool admitted = node != NONE && draft_place(draft, seed, node);
    if (admitted) {
        const double value = draft_value(draft, seed) + shelf_fill(buyer->shelf, node, seed);
        const double cost = money_units(MAX(draft->score.cost - before, 1));
        const double efficiency =
            value / cost * size_penalty(&buyer->outlook, cost) / (1 + buyer->shelf->stranded);
        if (efficiency > buyer->best.efficiency) {
            buyer->best = (struct trial){buyer->best.changes, node, machine, efficiency};
            draft_save(draft, mark, &draft->scratch, &buyer->best.changes);
        }
        if (!buyer->has_riders &&
            (!buyer->ending.changes.len || score_compare(draft->score, buyer->ending.score) < 0) &&
            nothing_is_left(buyer)) {
            buyer->ending = (struct ending){buyer->ending.changes, mark, draft->score};
            draft_save(draft, mark, &draft->scratch, &buyer->ending.changes);
        }
    }
    draft_undo(draft, mark);
    buyer->refusals += !admitted;
    return admitted;
}

/* Tries `count` of the machine's sites that admit the seed, after passing over `skip` sites. */
static void try_machine(struct buyer *buyer, uint32_t machine, size_t skip, size_t count)
{
    const id_vec sites = buyer->market->machines.at[machine].sites;
    size_t first = buyer->first_variant;
    buyer->draft->work += sites.len / 2;
    for (size_t i = 0; buyer->terms->zone != NONE && i < sites.len; i++)
        if (buyer->draft->context->zones[sites.at[(buyer->first_variant + i) % sites.len]] ==
            buyer->terms->zone)
            first = buyer->first_variant + i;
    for (size_t i = skip; i < sites.len && count && !draft_gives_up(buyer->draft, buyer->refusals);
         i++)
        if (bit_test(draft_class(buyer->draft, buyer->outlook.seed)->sites,
                     sites.at[(first + i) % sites.len]))
            count -= try_site(buyer, machine, sites.at[(first + i) % sites.len]);
}

static void try_candidates(struct buyer *buyer)
{
    enum {
        OTHER_SITES = 2
    };
    const struct shortlist list =
        shortlist_choose(buyer->draft, &buyer->outlook, buyer->candidates, buyer->terms->breadth,
                         buyer->terms->machine_noise);
    for (size_t i = 0; i < list.len; i++)
        try_machine(buyer, list.machines[i], 0, 1);
    /* The rules may bar the seed from all of those, and yet not from every machine. */
    for (size_t i = 0; i < buyer->candidates.len && buyer->best.machine == NONE; i++)
        try_machine(buyer, buyer->candidates.at[i], 0, 1);
    if (buyer->best.machine != NONE && buyer->zones_differ && buyer->terms->breadth > 1 &&
        buyer->terms->zone == NONE)
        try_machine(buyer, buyer->best.machine, 1, OTHER_SITES);
}

/* Every `stride`th of the seed's machines from `first` up to `end`. */
struct span {
    size_t first;
    size_t end;
    size_t stride;
};

static void try_tier(struct buyer *buyer, uint32_t tier, struct span span, int32_t most_nodes)
{
    struct draft *draft = buyer->draft;
    const uint32_t seed = buyer->outlook.seed;
    const id_vec suitable = buyer->market->suitable[seed];
    buyer->candidates.len = 0;
    for (size_t i = span.first; i < span.end; i += span.stride) {
        const struct machine *machine = &buyer->market->machines.at[suitable.at[i]];
        if (is_available(buyer, machine, seed) && is_liked(draft, machine, seed))
            PUSH(&draft->scratch, buyer->candidates, suitable.at[i]);
    }
    if (!buyer->candidates.len)
        return;
    survey(buyer, tier, most_nodes);
    try_candidates(buyer);
}

/* Where the machines up to `tier` end. */
static size_t end_of_tier(const struct market *market, id_vec machines, uint32_t tier)
{
    size_t low = 0, high = machines.len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (market->machines.at[machines.at[middle]].tier <= tier)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Pools of more weight are tried first, whatever they cost. Where each of thousands of zones has
 * its own prices, a sample of the machines is tried before them all. */
static bool buy_for_seed(struct buyer *buyer, int32_t most_nodes)
{
    enum {
        MANY_MACHINES = 16384,
        SAMPLE = 2048,
    };
    struct draft *draft = buyer->draft;
    const struct market *market = buyer->market;
    const uint32_t seed = buyer->outlook.seed;
    const id_vec suitable = market->suitable[seed];
    if (class_lacks_friends(&draft->occupancy, seed))
        return false;
    buyer->refusals = 0;
    buyer->best.machine = NONE;
    buyer->best.efficiency = -1;
    buyer->first_variant = rng_below(&draft->rng, 1U << 16);
    for (size_t first = 0, end; first < suitable.len && buyer->best.machine == NONE; first = end) {
        const uint32_t tier =
            MAX(market->machines.at[suitable.at[first]].tier, market->own_tier[seed]);
        end = end_of_tier(market, suitable, tier);
        const size_t stride = (end - first) / SAMPLE;
        if (end - first > MANY_MACHINES)
            try_tier(buyer, tier, (struct span){first + buyer->first_variant % stride, end, stride},
                     most_nodes);
        if (buyer->best.machine == NONE)
            try_tier(buyer, tier, (struct span){first, end, 1}, most_nodes);
    }
    draft->work += suitable.len;
    if (buyer->best.machine == NONE)
        return false;
    draft_redo(draft, buyer->best.changes);
    node_shrink(draft, buyer->best.node);
    return true;
}

/* Returns whether it launched anything. */
static bool work_through_queue(struct buyer *buyer)
{
    bool launched = false;
    for (restock(buyer); buyer->shelf->len && buyer->draft->score.cost <= buyer->terms->cost_limit;
         restock(buyer)) {
        const int32_t most_nodes = shelf_rank(buyer->shelf);
        const uint32_t index = choose_seed(buyer);
        if (buyer->queue.len > WINDOW)
            progress_report(buyer->terms->progress, "choosing nodes",
                            (double)buyer->next / (double)buyer->queue.len);
        buyer->outlook.seed = buyer->shelf->classes[index];
        if (buy_for_seed(buyer, most_nodes)) {
            launched = true;
        } else {
            PUSH(&buyer->draft->scratch, buyer->stuck, buyer->outlook.seed);
            shelf_drop(buyer->shelf, index);
        }
    }
    return launched;
}

void purchase(struct draft *draft, id_vec classes, const struct purchase_terms *terms)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    struct buyer buyer = {.draft = draft,
                          .market = &draft->context->market,
                          .terms = terms,
                          .shelf = shelf_new(draft, terms->style)};
    buyer.outlook.demand = NEW_ARRAY(&draft->scratch, double, draft->problem->resources.len);
    form_queue(&buyer, classes);
    /* A launch can free a stuck class, by placing its friend or levelling its spread. */
    while (work_through_queue(&buyer) && buyer.stuck.len) {
        form_queue(&buyer, buyer.stuck);
        buyer.stuck.len = 0;
    }
    if (buyer.ending.changes.len &&
        (!nothing_is_left(&buyer) || score_compare(buyer.ending.score, draft->score) < 0)) {
        draft_undo(draft, buyer.ending.mark);
        draft_redo(draft, buyer.ending.changes);
    }
    arena_rewind(&draft->scratch, scratch);
}
