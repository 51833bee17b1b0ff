#include "planner/pack/purchase.h"

#include "constraints/counters.h"
#include "planner/pack/resize.h"
#include "planner/pack/shortlist.h"
#include "planner/solution/judge.h"

/* Classes in the filler at once; the rest of it is for those that swaps put back. */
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
    struct solution *solution;
    const struct market *market;
    const struct purchase_terms *terms;
    struct node_filler *node_filler;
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

static double loose_value(const struct solution *solution, uint32_t class)
{
    return solution->loose[class] * solution_value(solution, class);
}

static bool has_affinity(const struct pod_class *class)
{
    return class->seeks.len || class->is_sought;
}

/* Classes for the same machines come together, in random order so that any stretch of the queue is
 * a fair sample. Those that need many nodes keep clear of the end. Those that affinity ties
 * together stay side by side, so that they are in the filler at the same time. */
static void form_queue(struct buyer *buyer, id_vec classes)
{
    struct solution *solution = buyer->solution;
    ranked_vec order = {0};
    TABLE(double) places = {0}; /* by affinity group */
    buyer->queue.len = buyer->next = 0;
    buyer->queued_value = 0;
    EACH (class, classes) {
        if (solution->loose[*class] <= 0 || buyer->market->first_fit[*class] == NONE)
            continue;
        const id_vec suitable = buyer->market->suitable[*class];
        const double group = (double)suitable.len + 1e5 * suitable.at[0];
        const double luck = classes.len > WINDOW ? rng_unit(&solution->rng) : 0;
        double place = group + luck * (nodes_needed(solution, *class) > 1 ? 0.85 : 1);
        if (classes.len > WINDOW && has_affinity(solution_class(solution, *class))) {
            const uint32_t tied = solution->context->affinity_group[*class];
            if (!TABLE_GET(places, tied))
                TABLE_PUT(&solution->scratch, places, tied, place);
            place = *TABLE_GET(places, tied);
        }
        PUSH(&solution->scratch, order, (struct ranked){place, *class});
    }
    if (order.len > WINDOW)
        SORT(order, ranked_compare);
    EACH (entry, order) {
        PUSH(&solution->scratch, buyer->queue, entry->id);
        buyer->queued_value += loose_value(solution, entry->id);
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

/* Classes for other machines wait until the filler is empty. Let in a few at a time, they would
 * find few others to share a node with. */
static bool next_must_wait(const struct buyer *buyer)
{
    return buyer->queue.len > WINDOW && buyer->node_filler->len && buyer->next &&
           !share_a_machine(buyer->market, buyer->queue.at[buyer->next - 1],
                            buyer->queue.at[buyer->next]);
}

static bool has_place_for_next(const struct buyer *buyer)
{
    const uint32_t *groups = buyer->solution->context->affinity_group;
    if (buyer->next &&
        groups[buyer->queue.at[buyer->next]] == groups[buyer->queue.at[buyer->next - 1]])
        return buyer->node_filler->len < (WINDOW + NODE_FILLER_CAPACITY) / 2;
    return buyer->node_filler->len < WINDOW && !next_must_wait(buyer);
}

static void restock(struct buyer *buyer)
{
    struct node_filler *node_filler = buyer->node_filler;
    for (uint32_t i = node_filler->len; i-- > 0;)
        if (buyer->solution->loose[node_filler->classes[i]] <= 0)
            node_filler_drop(node_filler, i);
    while (buyer->next < buyer->queue.len && has_place_for_next(buyer)) {
        const uint32_t class = buyer->queue.at[buyer->next++];
        buyer->queued_value -= loose_value(buyer->solution, class);
        node_filler_add(node_filler, class);
    }
}

static bool needs_another_class(const struct pod_class *class)
{
    EACH (counter, class->seeks)
        if (!class_feeds(class, *counter))
            return true;
    return false;
}

/* A pod that needs a friend goes along with the friend, and is a seed only as a last resort. */
static uint32_t choose_seed(const struct buyer *buyer)
{
    const struct node_filler *node_filler = buyer->node_filler;
    uint32_t seed = 0;
    float best = -1;
    for (uint32_t i = 0; i < node_filler->len; i++) {
        const struct pod_class *class = solution_class(buyer->solution, node_filler->classes[i]);
        const float claim = needs_another_class(class) ? 0 : node_filler->appeal[i];
        if (claim > best) {
            best = claim;
            seed = i;
        }
    }
    return seed;
}

static bool is_available(const struct buyer *buyer, const struct machine *machine, uint32_t class)
{
    return class_fits_room(solution_class(buyer->solution, class), machine->room) &&
           (!buyer->market->has_limits ||
            !occupancy_exceeded_limit(&buyer->solution->occupancy, machine->sites.at[0]));
}

static bool is_liked(const struct solution *solution, const struct machine *machine, uint32_t class)
{
    if (!solution->insists)
        return true;
    EACH (site, machine->sites)
        if (bit_test(solution_class(solution, class)->liked, *site))
            return true;
    return false;
}

static bool has_better_tier(const struct buyer *buyer, uint32_t class, uint32_t tier)
{
    EACH (id, buyer->market->suitable[class]) {
        const struct machine *machine = &buyer->market->machines.at[*id];
        buyer->solution->work++;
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
    const struct pod_class *pods = solution_class(buyer->solution, class),
                           *seed = solution_class(buyer->solution, buyer->outlook.seed);
    if (pods->sites == seed->sites)
        return true;
    EACH (site, buyer->seed_sites)
        if (bit_test(pods->sites, *site))
            return true;
    return false;
}

static void survey(struct buyer *buyer, uint32_t tier, int32_t most_nodes)
{
    const struct solution *solution = buyer->solution;
    struct node_filler *node_filler = buyer->node_filler;
    struct outlook *outlook = &buyer->outlook;
    memset(outlook->demand, 0, solution->problem->resources.len * sizeof *outlook->demand);
    outlook->value = 0;
    buyer->seed_sites.len = 0;
    EACH (site, buyer->market->machines.at[buyer->candidates.at[0]].sites)
        if (bit_test(solution_class(solution, outlook->seed)->sites, *site))
            PUSH(&buyer->solution->scratch, buyer->seed_sites, *site);
    buyer->has_riders = buyer->zones_differ = false;
    for (uint32_t i = 0; i < node_filler->len; i++) {
        const uint32_t class = node_filler->classes[i];
        const struct pod_class *pods = solution_class(solution, class);
        const double count = MIN(solution->loose[class], pods->most_per_node);
        node_filler->rides[i] = tier > buyer->market->own_tier[class] && class != outlook->seed &&
                                !buyer->terms->count_riders && has_better_tier(buyer, class, tier);
        buyer->has_riders |= node_filler->rides[i];
        buyer->zones_differ |=
            pods->zonal || pods->sites != solution_class(solution, outlook->seed)->sites;
        if (node_filler->rides[i] || !may_share(buyer, class))
            continue;
        outlook->value += count * solution_value(solution, class);
        EACH (need, pods->needs)
            outlook->demand[need->index] += count * (double)need->value;
    }
    double all = MAX(buyer->queued_value, 0);
    for (uint32_t i = 0; i < node_filler->len; i++)
        all += loose_value(solution, node_filler->classes[i]);
    outlook->pods = outlook->demand[RESOURCE_PODS];
    outlook->ideal_cost = most_nodes > 1 ? 1.3 * all / most_nodes : 1e30;
    buyer->solution->work += node_filler->len;
}

static bool nothing_is_left(const struct buyer *buyer)
{
    for (uint32_t i = 0; i < buyer->node_filler->len; i++)
        if (buyer->solution->loose[buyer->node_filler->classes[i]] > 0)
            return false;
    return buyer->next == buyer->queue.len && !buyer->stuck.len;
}

/* Returns whether the seed is admitted there at all. */
static bool try_site(struct buyer *buyer, uint32_t machine, uint32_t site)
{
    struct solution *solution = buyer->solution;
    const uint32_t seed = buyer->outlook.seed;
    const size_t mark = solution_mark(solution);
    const money before = solution->score.cost;
    const uint32_t node = solution_launch(solution, site);
    const bool admitted = node != NONE && solution_place(solution, seed, node);
    if (admitted) {
        const double value =
            solution_value(solution, seed) + node_filler_fill(buyer->node_filler, node, seed);
        const double cost = money_units(MAX(solution->score.cost - before, 1));
        const double efficiency =
            value / cost * size_penalty(&buyer->outlook, cost) / (1 + buyer->node_filler->stranded);
        if (efficiency > buyer->best.efficiency) {
            buyer->best = (struct trial){buyer->best.changes, node, machine, efficiency};
            solution_save(solution, mark, &solution->scratch, &buyer->best.changes);
        }
        if (!buyer->has_riders &&
            (!buyer->ending.changes.len ||
             score_compare(solution->score, buyer->ending.score) < 0) &&
            nothing_is_left(buyer)) {
            buyer->ending = (struct ending){buyer->ending.changes, mark, solution->score};
            solution_save(solution, mark, &solution->scratch, &buyer->ending.changes);
        }
    }
    solution_undo(solution, mark);
    buyer->refusals += !admitted;
    return admitted;
}

/* Tries `count` of the machine's sites that admit the seed, after passing over `skip` sites. */
static void try_machine(struct buyer *buyer, uint32_t machine, size_t skip, size_t count)
{
    const id_vec sites = buyer->market->machines.at[machine].sites;
    size_t first = buyer->first_variant;
    buyer->solution->work += sites.len / 2;
    for (size_t i = 0; buyer->terms->zone != NONE && i < sites.len; i++)
        if (buyer->solution->context->zones[sites.at[(buyer->first_variant + i) % sites.len]] ==
            buyer->terms->zone)
            first = buyer->first_variant + i;
    for (size_t i = skip;
         i < sites.len && count && !solution_gives_up(buyer->solution, buyer->refusals); i++)
        if (bit_test(solution_class(buyer->solution, buyer->outlook.seed)->sites,
                     sites.at[(first + i) % sites.len]))
            count -= try_site(buyer, machine, sites.at[(first + i) % sites.len]);
}

static void try_candidates(struct buyer *buyer)
{
    enum {
        OTHER_SITES = 2
    };
    const struct shortlist list =
        shortlist_choose(buyer->solution, &buyer->outlook, buyer->candidates, buyer->terms->breadth,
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
    struct solution *solution = buyer->solution;
    const uint32_t seed = buyer->outlook.seed;
    const id_vec suitable = buyer->market->suitable[seed];
    buyer->candidates.len = 0;
    for (size_t i = span.first; i < span.end; i += span.stride) {
        const struct machine *machine = &buyer->market->machines.at[suitable.at[i]];
        if (is_available(buyer, machine, seed) && is_liked(solution, machine, seed))
            PUSH(&solution->scratch, buyer->candidates, suitable.at[i]);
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
    struct solution *solution = buyer->solution;
    const struct market *market = buyer->market;
    const uint32_t seed = buyer->outlook.seed;
    const id_vec suitable = market->suitable[seed];
    if (class_lacks_friends(&solution->occupancy, seed))
        return false;
    buyer->refusals = 0;
    buyer->best.machine = NONE;
    buyer->best.efficiency = -1;
    buyer->first_variant = rng_below(&solution->rng, 1U << 16);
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
    solution->work += suitable.len;
    if (buyer->best.machine == NONE)
        return false;
    solution_redo(solution, buyer->best.changes);
    node_shrink(solution, buyer->best.node);
    return true;
}

/* Returns whether it launched anything. */
static bool work_through_queue(struct buyer *buyer)
{
    bool launched = false;
    for (restock(buyer);
         buyer->node_filler->len && buyer->solution->score.cost <= buyer->terms->cost_limit;
         restock(buyer)) {
        const int32_t most_nodes = node_filler_rank(buyer->node_filler);
        const uint32_t index = choose_seed(buyer);
        if (buyer->queue.len > WINDOW)
            progress_report(buyer->terms->progress, "choosing nodes",
                            (double)buyer->next / (double)buyer->queue.len);
        buyer->outlook.seed = buyer->node_filler->classes[index];
        if (buy_for_seed(buyer, most_nodes)) {
            launched = true;
        } else {
            PUSH(&buyer->solution->scratch, buyer->stuck, buyer->outlook.seed);
            node_filler_drop(buyer->node_filler, index);
        }
    }
    return launched;
}

void purchase(struct solution *solution, id_vec classes, const struct purchase_terms *terms)
{
    const struct arena_point scratch = arena_mark(&solution->scratch);
    struct buyer buyer = {.solution = solution,
                          .market = &solution->context->market,
                          .terms = terms,
                          .node_filler = node_filler_new(solution, terms->style)};
    buyer.outlook.demand = NEW_ARRAY(&solution->scratch, double, solution->problem->resources.len);
    form_queue(&buyer, classes);
    /* A launch can free a stuck class, by placing its friend or levelling its spread. */
    while (work_through_queue(&buyer) && buyer.stuck.len) {
        form_queue(&buyer, buyer.stuck);
        buyer.stuck.len = 0;
    }
    if (buyer.ending.changes.len &&
        (!nothing_is_left(&buyer) || score_compare(buyer.ending.score, solution->score) < 0)) {
        solution_undo(solution, buyer.ending.mark);
        solution_redo(solution, buyer.ending.changes);
    }
    arena_rewind(&solution->scratch, scratch);
}
