#include "planner/pack/shelf.h"

#include "constraints/tallies.h"

/* What a rider's value is scaled by. */
#define RIDER_SHARE 1e-3F

struct filling {
    struct shelf *shelf;
    struct draft *draft;
    uint32_t node;
    double added;
    struct scan_request request;
    float full_worth; /* of the room that the node had at the start */
    float appeal[SHELF_CAPACITY];
    float value[SHELF_CAPACITY];
};

struct shelf *shelf_new(struct draft *draft, struct style style)
{
    struct shelf *shelf = arena_alloc_raw(&draft->scratch, 1, sizeof *shelf);
    shelf->draft = draft;
    shelf->style = style;
    shelf->len = 0;
    shelf->stranded = 0;
    shelf->dimension_count = 0;
    return shelf;
}

static void add_dimension(struct shelf *shelf, size_t resource)
{
    for (size_t d = 0; d < shelf->dimension_count; d++)
        if (shelf->resources[d] == resource)
            return;
    if (resource == RESOURCE_PODS || shelf->dimension_count == SCAN_MAX_DIMENSIONS)
        return;
    memset(shelf->needs[shelf->dimension_count], 0, sizeof shelf->needs[0]);
    shelf->resources[shelf->dimension_count++] = resource;
}

/* The class's place on the shelf, or NONE. */
static uint32_t place_of(const struct shelf *shelf, uint32_t class)
{
    const uint32_t index = shelf->draft->shelf_places[class];
    return index < shelf->len && shelf->classes[index] == class ? index : NONE;
}

void shelf_add(struct shelf *shelf, uint32_t class)
{
    struct draft *draft = shelf->draft;
    const struct pod_class *pods = draft_class(draft, class);
    if (shelf->len == SHELF_CAPACITY || place_of(shelf, class) != NONE)
        return;
    const uint32_t index = draft->shelf_places[class] = shelf->len++;
    EACH (need, pods->needs)
        add_dimension(shelf, need->index);
    for (size_t d = 0; d < shelf->dimension_count; d++)
        shelf->needs[d][index] = (float)class_need(pods, shelf->resources[d]);
    shelf->classes[index] = class;
    shelf->value[index] = (float)draft_value(draft, class);
    shelf->scatter[index] = (float)(1 + shelf->style.noise * (rng_unit(&draft->rng) - 0.5));
    shelf->appeal[index] = shelf->value[index];
    shelf->rides[index] = false;
    draft->work += 3;
}

void shelf_drop(struct shelf *shelf, uint32_t index)
{
    const uint32_t last = --shelf->len;
    for (size_t d = 0; d < shelf->dimension_count; d++)
        shelf->needs[d][index] = shelf->needs[d][last];
    shelf->classes[index] = shelf->classes[last];
    shelf->value[index] = shelf->value[last];
    shelf->scatter[index] = shelf->scatter[last];
    shelf->appeal[index] = shelf->appeal[last];
    shelf->rides[index] = shelf->rides[last];
    shelf->draft->shelf_places[shelf->classes[index]] = index;
}

int32_t nodes_needed(const struct draft *draft, uint32_t class)
{
    const int32_t most = draft_class(draft, class)->most_per_node, loose = draft->loose[class];
    return loose <= most ? loose > 0 : (loose - 1) / most + 1;
}

int32_t shelf_rank(struct shelf *shelf)
{
    struct draft *draft = shelf->draft;
    const float urgency = (float)shelf->style.urgency;
    int32_t most_nodes = 1;
    float top = 0;
    for (uint32_t i = 0; i < shelf->len; i++) {
        most_nodes = MAX(most_nodes, nodes_needed(draft, shelf->classes[i]));
        top = MAX(top, shelf->value[i]);
    }
    for (uint32_t i = 0; i < shelf->len; i++) {
        const uint32_t class = shelf->classes[i];
        const float hurry = (float)(nodes_needed(draft, class) - 1) / (float)most_nodes;
        const float own = shelf->value[i] * shelf->scatter[i] *
                          (1 + urgency * draft->context->market.pickiness[class]);
        /* A pod that needs its friends has few chances, and must take each. */
        shelf->appeal[i] = own + top * (urgency * MAX(hurry, 0) +
                                        (draft_class(draft, class)->seeks.len ? 3.0F : 0));
    }
    draft->work += shelf->len;
    return most_nodes;
}

static void bar(struct filling *filling, uint32_t index)
{
    filling->appeal[index] = filling->value[index] = SCAN_BARRED;
}

/* Whether affinity is sure to refuse the class: it needs a friend, and the node's domain has none.
 */
static bool lacks_friend(const struct filling *filling, uint32_t class)
{
    const struct pod_class *pods = draft_class(filling->draft, class);
    const struct occupancy *occupancy = &filling->draft->occupancy;
    EACH (tally, pods->seeks)
        if (!occupancy_count(occupancy, *tally, filling->node) &&
            (!pods->is_sought || occupancy->counts[*tally].domains) &&
            !draft_is_home(filling->draft, class, filling->node))
            return true;
    return false;
}

static void offer(struct filling *filling, uint32_t index)
{
    const struct shelf *shelf = filling->shelf;
    const uint32_t class = shelf->classes[index];
    const float share = shelf->rides[index] ? RIDER_SHARE : 1;
    filling->appeal[index] = shelf->appeal[index] * share;
    filling->value[index] = shelf->value[index] * share;
    if (filling->draft->loose[class] <= 0 ||
        !bit_test(draft_class(filling->draft, class)->sites,
                  draft_node(filling->draft, filling->node)->site) ||
        lacks_friend(filling, class))
        bar(filling, index);
}

static void pad(struct filling *filling)
{
    for (uint32_t i = filling->shelf->len; i % SCAN_LANES; i++)
        bar(filling, i);
    filling->request.count = filling->shelf->len;
}

static void begin(struct filling *filling, const double *unit_prices)
{
    const struct shelf *shelf = filling->shelf;
    struct scan_request *request = &filling->request;
    request->dimension_count = shelf->dimension_count;
    filling->full_worth = 1e-20F;
    for (size_t d = 0; d < shelf->dimension_count; d++) {
        const float room = (float)MAX(
            occupancy_room(&filling->draft->occupancy, filling->node, shelf->resources[d]), 0);
        request->dimensions[d] =
            (struct scan_dimension){shelf->needs[d], room, 1 / MAX(room, 1),
                                    room * (float)unit_prices[shelf->resources[d]]};
        filling->full_worth += request->dimensions[d].weight;
    }
    for (size_t d = 0; d < shelf->dimension_count; d++)
        request->dimensions[d].weight /= filling->full_worth;
    for (uint32_t i = 0; i < shelf->len; i++)
        offer(filling, i);
    pad(filling);
    filling->draft->work += shelf->len / 3;
}

/* The best class for the node's room, to which a pod of `without` is added unless that is NULL. */
static uint32_t scan(struct filling *filling, const float *gain, double balance,
                     const struct pod_class *without)
{
    struct scan_request *request = &filling->request;
    float share_left = 1e-3F;
    for (size_t d = 0; d < request->dimension_count; d++) {
        const size_t resource = filling->shelf->resources[d];
        const int64_t room = occupancy_room(&filling->draft->occupancy, filling->node, resource) +
                             (without ? class_need(without, resource) : 0);
        struct scan_dimension *dimension = &request->dimensions[d];
        dimension->room = (float)MAX(room, 0);
        share_left += dimension->room * dimension->scale * dimension->weight;
    }
    request->gain = gain;
    request->lopsided_cost = (float)balance * filling->full_worth / share_left;
    filling->draft->work += 3 + request->count / 24;
    return filling->draft->context->scanner.best(request);
}

/* Whether the class at `index` has loose pods that need a pod of `friend` on their own node. */
static bool depends_on(const struct shelf *shelf, uint32_t index, uint32_t friend)
{
    const struct draft *draft = shelf->draft;
    const uint32_t class = shelf->classes[index], *groups = draft->context->affinity_group;
    if (groups[class] != groups[friend] || draft->loose[class] <= 0)
        return false;
    EACH (tally, draft_class(draft, class)->seeks)
        if (key_is_per_node(draft->problem->tallies.at[*tally].key) &&
            class_feeds(draft_class(draft, friend), *tally))
            return true;
    return false;
}

static bool place_one(struct filling *filling, uint32_t index)
{
    const struct shelf *shelf = filling->shelf;
    const bool placed = draft_place(filling->draft, shelf->classes[index], filling->node);
    if (placed && !shelf->rides[index])
        filling->added += shelf->value[index];
    return placed;
}

/* Adds the pods that need one of `friend` beside them, and then those that need these. Returns how
 * many are left over. */
static int32_t bring_dependents(struct filling *filling, uint32_t friend)
{
    const struct shelf *shelf = filling->shelf;
    const int32_t *loose = filling->draft->loose;
    int32_t left = 0;
    filling->draft->work += shelf->len / 8;
    for (uint32_t i = 0; i < shelf->len; i++) {
        const uint32_t class = shelf->classes[i];
        if (!depends_on(shelf, i, friend))
            continue;
        while (loose[class] > 0 && place_one(filling, i))
            continue;
        left += loose[class];
        if (!loose[class] && draft_class(filling->draft, class)->is_sought)
            left += bring_dependents(filling, class);
    }
    return left;
}

/* Whether the pods that need the one just placed can go to no later node: it was the last of its
 * class, or the first of a class that needs its own kind. */
static bool is_last_chance(const struct filling *filling, uint32_t class)
{
    const struct draft *draft = filling->draft;
    const struct pod_class *pods = draft_class(draft, class);
    if (!pods->is_sought || !node_is_launched(&draft->occupancy, filling->node))
        return false;
    EACH (tally, pods->seeks)
        if (class_feeds(pods, *tally) && draft->occupancy.counts[*tally].total == 1)
            return true;
    return !draft->loose[class];
}

/* Such a pod is taken only if all that depend on it come too. */
static bool place_with_dependents(struct filling *filling, uint32_t index)
{
    const uint32_t class = filling->shelf->classes[index];
    const size_t mark = draft_mark(filling->draft);
    const double added = filling->added;
    if (!place_one(filling, index))
        return false;
    if (!is_last_chance(filling, class) || !bring_dependents(filling, class))
        return true;
    draft_undo(filling->draft, mark);
    filling->added = added;
    return false;
}

static void offer_seekers_of(struct filling *filling, uint32_t class)
{
    const struct shelf *shelf = filling->shelf;
    const uint32_t *groups = filling->draft->context->affinity_group;
    for (uint32_t i = 0; i < shelf->len; i++)
        if (groups[shelf->classes[i]] == groups[class] &&
            draft_class(filling->draft, shelf->classes[i])->seeks.len)
            offer(filling, i);
}

static bool take(struct filling *filling, uint32_t index)
{
    const uint32_t class = filling->shelf->classes[index];
    const struct pod_class *pods = draft_class(filling->draft, class);
    const bool taken = place_with_dependents(filling, index);
    if (taken && pods->is_sought)
        offer_seekers_of(filling, class);
    if (!taken || !filling->draft->loose[class] || pods->most_per_node == 1)
        bar(filling, index);
    return taken;
}

static bool has_slot(const struct filling *filling)
{
    const struct draft *draft = filling->draft;
    const int32_t cap =
        node_is_launched(&draft->occupancy, filling->node) ? draft->pod_cap : INT32_MAX;
    return occupancy_room(&draft->occupancy, filling->node, RESOURCE_PODS) > 0 &&
           draft_node(draft, filling->node)->pods < MIN(cap, draft->problem->most_pods_per_node);
}

static void add_greedily(struct filling *filling)
{
    while (has_slot(filling)) {
        const uint32_t index = scan(filling, filling->appeal, filling->shelf->style.balance, NULL);
        if (index == NONE)
            break;
        take(filling, index);
    }
}

/* Trades one pod of `class` for the most valuable one that would fit in its place. */
static bool swap_out(struct filling *filling, uint32_t class)
{
    struct shelf *shelf = filling->shelf;
    struct draft *draft = filling->draft;
    const uint32_t known = place_of(shelf, class);
    const bool rides = known != NONE && shelf->rides[known];
    const uint32_t index = scan(filling, filling->value, 0, draft_class(draft, class));
    const size_t mark = draft_mark(draft);
    if (index == NONE || rides ||
        filling->value[index] <= (float)draft_value(draft, class) * 1.0001F ||
        (known == NONE && shelf->len == SHELF_CAPACITY))
        return false;
    draft_lift(draft, class, filling->node, 1);
    if (!take(filling, index)) {
        draft_undo(draft, mark);
        return false;
    }
    filling->added -= (float)draft_value(draft, class);
    shelf_add(shelf, class);
    offer(filling, place_of(shelf, class));
    pad(filling);
    return true;
}

static bool swap_round(struct filling *filling, uint32_t keep)
{
    const struct draft *draft = filling->draft;
    const struct berth *berth = draft_node(draft, filling->node);
    bool improved = false;
    for (size_t i = berth->entries.len; i-- > 0;) {
        if (i >= berth->entries.len)
            continue;
        const struct entry entry = berth->entries.at[i];
        const struct pod_class *pods = draft_class(draft, entry.class);
        const bool tied = pods->is_sought || pods->seeks.len ||
                          (pods->most_per_node != INT32_MAX && filling->shelf->style.urgency > 0);
        if (entry_arrivals(entry) > (entry.class == keep) && !tied &&
            (pods->role == ROLE_MOVABLE || draft->context->market.first_fit[entry.class] != NONE))
            improved |= swap_out(filling, entry.class);
    }
    return improved;
}

double shelf_fill(struct shelf *shelf, uint32_t node, uint32_t keep)
{
    enum {
        SWAP_ROUNDS = 2
    };
    struct filling filling; /* too large to zero for each try */
    if (!shelf->len)
        return 0;
    filling.shelf = shelf;
    filling.draft = shelf->draft;
    filling.node = node;
    filling.added = 0;
    shelf->stranded =
        keep != NONE && is_last_chance(&filling, keep) ? bring_dependents(&filling, keep) : 0;
    begin(&filling,
          shelf->draft->context->valuation.unit_prices[keep == NONE ? shelf->classes[0] : keep]);
    add_greedily(&filling);
    for (int round = 0; round < SWAP_ROUNDS && swap_round(&filling, keep); round++)
        add_greedily(&filling);
    return filling.added;
}
