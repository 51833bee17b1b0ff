#include "planner/improve/repack.h"

#include "planner/draft/fit.h"
#include "planner/improve/gamble.h"
#include "planner/pack/one_pod.h"
#include "planner/pack/place.h"
#include "planner/pack/purchase.h"
#include "planner/pack/resize.h"

struct repacker {
    struct draft *draft;
    const struct repack *move;
    id_vec classes;
    id_vec open; /* nodes that may take pods */
};

void node_set_add(struct node_set *set, uint32_t node)
{
    if (node != NONE && set->len < REPACK_MAX_NODES && !ids_contain(set->at, set->len, node))
        set->at[set->len++] = node;
}

/* Brings one class's pods back from wherever they have gone. */
static void recall(struct repacker *repacker, uint32_t class, uint32_t node,
                   struct node_set *raided)
{
    struct draft *draft = repacker->draft;
    int32_t missing = entry_departures(occupancy_entry(&draft->occupancy, class, node));
    for (size_t i = 0; i < repacker->move->holders.len && missing; i++) {
        const uint32_t holder = repacker->move->holders.at[i];
        const int32_t count =
            draft->notes.at[holder].arrivals
                ? MIN(missing, entry_arrivals(occupancy_entry(&draft->occupancy, class, holder)))
                : 0;
        draft->work += 2;
        if (!count)
            continue;
        draft_lift(draft, class, holder, count);
        missing -= count;
        node_set_add(raided, holder);
        if (node_is_launched(&draft->occupancy, holder) && !draft_node(draft, holder)->entries.len)
            draft_close(draft, holder);
    }
    ids_add(&draft->scratch, &repacker->classes, class);
    while (draft->loose[class] > 0 && draft_is_home(draft, class, node) &&
           draft_place(draft, class, node))
        continue;
}

static void restore(struct repacker *repacker, uint32_t node, struct node_set *raided)
{
    struct draft *draft = repacker->draft;
    if (!draft_node(draft, node)->open)
        draft_reopen(draft, node);
    draft_lift_arrivals(draft, node, &repacker->classes);
    for (size_t i = 0; i < draft_node(draft, node)->entries.len; i++)
        if (entry_departures(draft_node(draft, node)->entries.at[i]))
            recall(repacker, draft_node(draft, node)->entries.at[i].class, node, raided);
}

static void add_open(struct repacker *repacker, const struct node_set *nodes)
{
    EACH (node, *nodes)
        if (draft_node(repacker->draft, *node)->open)
            ids_add(&repacker->draft->scratch, &repacker->open, *node);
}

static void empty_nodes(struct repacker *repacker)
{
    struct draft *draft = repacker->draft;
    const struct repack *move = repacker->move;
    struct node_set emptied = move->emptied;
    EACH (node, move->restored)
        restore(repacker, *node, &emptied);
    EACH (node, emptied) {
        draft_lift_arrivals(draft, *node, &repacker->classes);
        if (node_is_launched(&draft->occupancy, *node) && draft_node(draft, *node)->open)
            draft_close(draft, *node);
    }
    EACH (node, move->loosened)
        draft_lift_placeable(draft, *node, &repacker->classes);
    EACH (node, move->drained) {
        draft_lift_placeable(draft, *node, &repacker->classes);
        draft_close(draft, *node);
    }
    add_open(repacker, &emptied);
    add_open(repacker, &move->restored);
    add_open(repacker, &move->loosened);
    add_open(repacker, &move->receivers);
    EACH (class, move->waiting)
        ids_add(&draft->scratch, &repacker->classes, *class);
}

static struct style random_style(struct rng *rng)
{
    static const double noises[] = {0.05, 0.3, 0.8, 1.6}, balances[] = {0.3, 1, 3};
    struct style style;
    style.noise = noises[rng_below(rng, ARRAY_LEN(noises))];
    style.balance = balances[rng_below(rng, ARRAY_LEN(balances))];
    style.urgency = rng_chance(rng, 0.8) ? 1 : 0;
    return style;
}

/* Packs each open node as full as it goes, then buys nodes in the same way. */
static void pack_node_by_node(struct repacker *repacker)
{
    struct draft *draft = repacker->draft;
    struct purchase_terms terms = {.style = random_style(&draft->rng),
                                   .cost_limit = repacker->move->cost_limit,
                                   .zone = repacker->move->zone};
    struct shelf *shelf = shelf_new(draft, terms.style);
    EACH (class, repacker->classes)
        shelf_add(shelf, *class);
    const size_t shelved = shelf->len;
    EACH (node, repacker->open) {
        shelf_rank(shelf);
        shelf_fill(shelf, *node, NONE);
    }
    for (size_t i = shelved; i < shelf->len; i++)
        PUSH(&draft->scratch, repacker->classes, shelf->classes[i]);
    if (repacker->move->reach_all) {
        sort_hardest_first(draft, repacker->classes);
        place_classes(draft, repacker->classes);
    }
    terms.breadth = 1 + rng_below(&draft->rng, 2);
    terms.machine_noise = rng_chance(&draft->rng, 0.5) ? 0.02 : 0.3;
    terms.count_riders = repacker->move->may_disregard_weight && rng_chance(&draft->rng, 0.3);
    purchase(draft, repacker->classes, &terms);
}

/* Grows the node for which that is cheapest, or launches one if that is cheaper still. */
static bool pay_for_room(struct repacker *repacker, uint32_t class)
{
    struct draft *draft = repacker->draft;
    const struct market *market = &draft->context->market;
    if (market->first_fit[class] == NONE)
        return false;
    double least =
        (double)market->machines.at[market->first_fit[class]].cost * (0.8 + rng_unit(&draft->rng));
    uint32_t best = NONE, any = NONE;
    EACH (node, repacker->open) {
        const money more =
            node_is_launched(&draft->occupancy, *node) ? node_growth_cost(draft, *node, class) : -1;
        any = more >= 0 ? *node : any;
        if (more >= 0 && (double)more < least) {
            best = *node;
            least = (double)more;
        }
    }
    if (best != NONE && node_grow(draft, best, class))
        return true;
    const uint32_t launched = purchase_for_one(draft, class);
    if (launched != NONE)
        PUSH(&draft->scratch, repacker->open, launched);
    return launched != NONE || (any != NONE && node_grow(draft, any, class));
}

static bool has_home(const struct repacker *repacker, uint32_t class)
{
    EACH (node, repacker->move->loosened)
        if (draft_node(repacker->draft, *node)->open &&
            draft_is_home(repacker->draft, class, *node))
            return true;
    return false;
}

/* Gives each pod, roughly the largest first, the room that costs least. */
static void pack_pod_by_pod(struct repacker *repacker)
{
    struct draft *draft = repacker->draft;
    const double noise = rng_chance(&draft->rng, 0.3) ? 100 : 0.5;
    const bool residents_last = rng_chance(&draft->rng, 0.7);
    const double homing = rng_chance(&draft->rng, 0.7) ? 1 : 0.7;
    ranked_vec order = {0};
    EACH (class, repacker->classes) {
        const double urge = draft_value(draft, *class) * (1 + noise * rng_unit(&draft->rng));
        const struct pod_class *pods = draft_class(draft, *class);
        const double turn = (accelerators_needed(draft->context, pods) > 0 ? -1e6 : 0) +
                            (residents_last && has_home(repacker, *class) ? 1e7 : 0);
        PUSH(&draft->scratch, order,
             (struct ranked){(pods->seeks.len && !pods->is_sought ? 1e9 : turn) - urge, *class});
    }
    SORT(order, ranked_compare);
    EACH (next, order)
        while (draft->loose[next->id] > 0 && draft->score.cost <= repacker->move->cost_limit)
            if (!place_among(draft, next->id, repacker->open, 0.3, homing) &&
                !(repacker->move->reach_all && place_class(draft, next->id, 1)) &&
                !pay_for_room(repacker, next->id))
                break;
}

static bool prefers_pod_by_pod(struct repacker *repacker)
{
    enum {
        FEW_PODS = 24
    };
    struct draft *draft = repacker->draft;
    int64_t pods = 0;
    /* Filling a node to the brim heeds neither where pods come from nor idle accelerators. */
    if (repacker->move->loosened.len)
        return true;
    EACH (node, repacker->open)
        if (!node_is_launched(&draft->occupancy, *node) && idle_accelerators(draft, *node) > 0)
            return true;
    EACH (class, repacker->classes)
        pods += draft->loose[*class];
    return rng_chance(&draft->rng, pods <= FEW_PODS ? 0.4 : 0.03);
}

static void add_launches(struct repacker *repacker, size_t mark)
{
    struct draft *draft = repacker->draft;
    for (size_t i = mark; i < draft->journal.len; i++)
        if (draft->journal.at[i].kind == CHANGE_CLAIM)
            ids_add(&draft->scratch, &repacker->open, draft->journal.at[i].node);
}

/* A node that has pods to lose still counts against its pool's limits while its replacement starts.
 */
static void charge_for_drained(struct draft *draft, const struct repack *move, int32_t sign)
{
    EACH (node, move->drained)
        if (!draft->problem->protection.nodes[*node].is_empty)
            occupancy_charge_pool(&draft->occupancy, *node, sign);
}

void repack(struct draft *draft, const struct repack *move)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const size_t mark = draft_mark(draft);
    struct repacker repacker = {.draft = draft, .move = move};
    draft->occupancy.strictness = rng_chance(&draft->rng, 0.9) ? CHECK_AHEAD : CHECK_SETTLED;
    draft->first_zone = move->zone;
    empty_nodes(&repacker);
    const bool overlaps = move->drained.len == 1 || rng_chance(&draft->rng, 0.6);
    charge_for_drained(draft, move, overlaps);
    rng_shuffle(&draft->rng, repacker.open.at, repacker.open.len);
    if (gamble_suits(draft, repacker.classes, move->waiting.len > 0))
        gamble(draft, repacker.classes, &repacker.open);
    const bool insists =
        draft->weighs_wishes && rng_chance(&draft->rng, move->insists ? 0.85 : 0.4);
    for (int round = insists ? 0 : 1; round < 2; round++) {
        draft->insists = round == 0;
        if (prefers_pod_by_pod(&repacker))
            pack_pod_by_pod(&repacker);
        else
            pack_node_by_node(&repacker);
        if (draft->insists)
            add_launches(&repacker, mark);
    }
    charge_for_drained(draft, move, -overlaps);
    draft->first_zone = NONE;
    arena_rewind(&draft->scratch, scratch);
}
