#include "planner/sequence.h"

#include "planner/place.h"
#include "planner/purchase.h"

/* Pods of one class that are due on one node. */
struct delivery {
    int32_t priority;
    uint32_t turn;
    uint32_t class;
    uint32_t node;
    int32_t count;
};

typedef VEC(struct delivery) delivery_vec;

static int compare_deliveries(const void *left, const void *right)
{
    const struct delivery *a = left, *b = right;
    if (a->turn != b->turn)
        return COMPARE(a->turn, b->turn);
    if (a->priority != b->priority)
        return COMPARE(b->priority, a->priority);
    return a->class != b->class ? COMPARE(a->class, b->class) : COMPARE(a->node, b->node);
}

/* A pod that others count, and that no order binds, could only get in their way: it goes last. */
static uint32_t turn_of(const struct problem *problem, const struct pod_class *class)
{
    if (depends_on_order(class))
        return 0;
    EACH (tally, class->feeds)
        if (problem->tallies.at[*tally].guards.len &&
            !(problem->tallies.at[*tally].flags & TALLY_SOUGHT))
            return 1;
    return 0;
}

static void list_deliveries(struct draft *replay, const struct berth *planned, uint32_t node,
                            delivery_vec *deliveries)
{
    EACH (entry, planned->entries) {
        const struct pod_class *class = draft_class(replay, entry->class);
        if (entry_arrivals(*entry))
            PUSH(&replay->scratch, *deliveries,
                 (struct delivery){class->sample->priority, turn_of(replay->problem, class),
                                   entry->class, node, entry_arrivals(*entry)});
    }
}

/* Goes round until nothing more is legal, and keeps the deliveries that are not complete. */
static void deliver(struct draft *replay, delivery_vec *deliveries)
{
    SORT(*deliveries, compare_deliveries);
    for (bool progress = true; progress;) {
        size_t kept = 0;
        progress = false;
        EACH (delivery, *deliveries) {
            const bool must_wait =
                delivery->turn > 0 && progress && kept > 0 && deliveries->at[0].turn == 0;
            for (; !must_wait && delivery->count &&
                   draft_place(replay, delivery->class, delivery->node);
                 delivery->count--)
                progress = true;
            if (delivery->count)
                deliveries->at[kept++] = *delivery;
        }
        deliveries->len = kept;
    }
}

/* Launches are listed pool by pool, and type by type. */
static void launch_all(const struct draft *target, struct draft *replay, delivery_vec *deliveries)
{
    ranked_vec launches = {0};
    for (uint32_t node = target->problem->sites.existing; node < target->occupancy.nodes.len;
         node++)
        if (draft_node(target, node)->open && draft_node(target, node)->entries.len)
            PUSH(&replay->scratch, launches, (struct ranked){draft_node(target, node)->site, node});
    SORT(launches, ranked_compare);
    EACH (launch, launches) {
        const struct berth *planned = draft_node(target, launch->id);
        const uint32_t node = draft_launch(replay, planned->site);
        if (node != NONE)
            list_deliveries(replay, planned, node, deliveries);
    }
}

/* Returns whether it placed any. Afterwards a pod is loose only if the exact checks refuse it
 * everywhere, which is what its explanation will say. */
static bool place_leftovers(struct draft *replay)
{
    ranked_vec line = {0};
    bool any = false;
    for (uint32_t class = 0; class < replay->problem->classes.len; class ++)
        if (replay->loose[class])
            PUSH(&replay->scratch, line,
                 (struct ranked){
                     replay->problem
                         ->rank_of[draft_class(replay, class)->pods.at[replay->placed[class]]],
                     class});
    SORT(line, ranked_compare);
    for (bool progress = true; progress; any |= progress) {
        progress = false;
        EACH (waiting, line)
            while (replay->loose[waiting->id] &&
                   (place_class(replay, waiting->id, replay->loose[waiting->id]) ||
                    purchase_for_one(replay, waiting->id) != NONE))
                progress = true;
    }
    return any;
}

bool sequence(const struct draft *target, struct draft *replay)
{
    delivery_vec deliveries = {0};
    /* Existing nodes first: their pods can start at once, and before new hosts dilute a spread. */
    for (uint32_t node = 0; node < target->problem->sites.existing; node++)
        list_deliveries(replay, draft_node(target, node), node, &deliveries);
    deliver(replay, &deliveries);
    launch_all(target, replay, &deliveries);
    deliver(replay, &deliveries);
    const bool improvised = place_leftovers(replay);
    return !improvised && !deliveries.len;
}
