#include "planner/sequence/works.h"

void deeds_from_journal(const struct draft *draft, size_t mark, struct arena *arena,
                        deed_vec *deeds)
{
    for (size_t i = mark; i < draft->journal.len; i++) {
        const struct change *change = &draft->journal.at[i];
        if (change->kind != CHANGE_CLAIM)
            PUSH(arena, *deeds,
                 deed_of(change->kind == CHANGE_OPEN ? DEED_LAUNCH : DEED_BIND, change->node,
                         change->subject));
    }
}

bool deed_perform(struct draft *draft, const struct deed *deed)
{
    const size_t mark = draft_mark(draft);
    if (deed->op == DEED_LAUNCH)
        return draft_open(draft, deed->node, deed->subject);
    if (!draft_node(draft, deed->node)->open)
        return false;
    if (deed->op == DEED_REMOVE) {
        EACH (entry, draft_node(draft, deed->node)->entries)
            if (entry->count && class_needs_new_home(draft_class(draft, entry->class)))
                return false;
        draft_close(draft, deed->node);
        return true;
    }
    if (deed->op == DEED_MOVE)
        draft_lift(draft, deed->subject, deed->from, 1);
    if (draft_place(draft, deed->subject, deed->node))
        return true;
    draft_undo(draft, mark);
    return false;
}

/* A pod that a spread counts, and that no order binds, could only get in the way: it goes last. */
static bool should_wait(const struct problem *problem, const struct pod_class *class)
{
    EACH (tally, class->feeds)
        if (problem->tallies.at[*tally].guards.len &&
            !(problem->tallies.at[*tally].flags & TALLY_SOUGHT))
            return !depends_on_order(class);
    return false;
}

#define LATE (INT64_C(1) << 40)

void works_add(struct works *works, const struct draft *target, uint32_t node)
{
    const struct berth *berth = draft_node(target, node);
    const bool launched = node_is_launched(&target->occupancy, node);
    if (launched && !(berth->open && berth->entries.len))
        return;
    if (launched)
        PUSH(works->arena, works->launches, deed_of(DEED_LAUNCH, node, berth->site));
    if (!berth->open)
        PUSH(works->arena, works->removals, deed_of(DEED_REMOVE, node, NONE));
    EACH (entry, berth->entries) {
        const struct pod_class *class = draft_class(target, entry->class);
        struct shipment shipment = {0, entry->class, node, target->context->zones[berth->site],
                                    entry_arrivals(*entry)};
        if (shipment.count && !berth->open)
            continue;
        if (shipment.count && class->role == ROLE_PENDING) {
            shipment.turn =
                (should_wait(target->problem, class) ? LATE : 0) - class->sample->priority;
            PUSH(works->arena, works->binds, shipment);
        } else if (shipment.count) {
            PUSH(works->arena, works->arrivals, shipment);
        } else if (entry_departures(*entry)) {
            /* Nodes that stay give their pods up first, as others wait for the room. */
            shipment.turn = (berth->open ? 0 : LATE) + node;
            shipment.count = entry_departures(*entry);
            PUSH(works->arena, works->departures, shipment);
        }
    }
}

void works_revert(const struct works *works, struct draft *draft)
{
    EACH (bind, works->binds)
        draft_lift(draft, bind->class, bind->node, bind->count);
    EACH (arrival, works->arrivals)
        draft_lift(draft, arrival->class, arrival->node, arrival->count);
    EACH (launch, works->launches)
        draft_close(draft, launch->node);
    EACH (removal, works->removals)
        draft_reopen(draft, removal->node);
    EACH (departure, works->departures)
        draft_lift(draft, departure->class, departure->node, -departure->count);
}

struct foreman {
    struct works *works;
    struct draft *draft;
    deed_vec *deeds;
};

static bool attempt(const struct foreman *foreman, struct deed deed)
{
    if (!deed_perform(foreman->draft, &deed))
        return false;
    PUSH(foreman->works->arena, *foreman->deeds, deed);
    return true;
}

/* Keeps those that fail. */
static bool attempt_each(const struct foreman *foreman, deed_vec *list)
{
    const size_t before = list->len;
    size_t kept = 0;
    EACH (deed, *list)
        if (!attempt(foreman, *deed))
            list->at[kept++] = *deed;
    list->len = kept;
    return kept < before;
}

static void drop_complete(shipment_vec *shipments)
{
    size_t kept = 0;
    EACH (shipment, *shipments)
        if (shipment->count)
            shipments->at[kept++] = *shipment;
    shipments->len = kept;
}

static bool bind_round(const struct foreman *foreman)
{
    bool progress = false, others_left = false;
    EACH (bind, foreman->works->binds) {
        const bool is_late = bind->turn > LATE / 2;
        if (is_late && progress && others_left)
            break;
        for (; bind->count && attempt(foreman, deed_of(DEED_BIND, bind->node, bind->class));
             bind->count--)
            progress = true;
        others_left |= bind->count && !is_late;
    }
    drop_complete(&foreman->works->binds);
    return progress;
}

/* The arrivals are sorted by class. */
static shipment_vec arrivals_of(const struct works *works, uint32_t class)
{
    size_t low = 0, high = works->arrivals.len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (works->arrivals.at[middle].class < class)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < works->arrivals.len && works->arrivals.at[high].class == class)
        high++;
    return (shipment_vec){works->arrivals.at + low, high - low, 0};
}

/* How many more of the class are due to reach the zone than to leave it. */
static int32_t zone_gain(const struct works *works, uint32_t class, sym zone)
{
    const shipment_vec arrivals = arrivals_of(works, class);
    int32_t gain = 0;
    EACH (arrival, arrivals)
        gain += arrival->zone == zone ? arrival->count : 0;
    EACH (departure, works->departures)
        gain -= departure->class == class && departure->zone == zone ? departure->count : 0;
    return gain;
}

/* Two pods that swap zones under a spread block each other, so a pod crosses only if it must. */
enum reach {
    REACH_OWN_ZONE,
    REACH_AS_NEEDED,
    REACH_ANYWHERE,
};

static bool within_reach(const struct foreman *foreman, const struct shipment *from,
                         const struct shipment *to, enum reach reach)
{
    if (reach == REACH_ANYWHERE || from->zone == to->zone ||
        !draft_class(foreman->draft, from->class)->zonal)
        return true;
    return reach == REACH_AS_NEEDED && zone_gain(foreman->works, from->class, from->zone) < 0 &&
           zone_gain(foreman->works, from->class, to->zone) > 0;
}

static bool move_round(const struct foreman *foreman, enum reach reach)
{
    bool progress = false;
    EACH (from, foreman->works->departures) {
        const shipment_vec arrivals = arrivals_of(foreman->works, from->class);
        foreman->draft->work += 2 + arrivals.len / 4;
        EACH (to, arrivals) {
            while (from->count && to->count && within_reach(foreman, from, to, reach) &&
                   attempt(foreman,
                           (struct deed){DEED_MOVE, to->node, from->class, from->node, NONE})) {
                from->count--;
                to->count--;
                progress = true;
            }
        }
    }
    drop_complete(&foreman->works->departures);
    drop_complete(&foreman->works->arrivals);
    return progress;
}

static int compare_shipments(const void *left, const void *right)
{
    const struct shipment *a = left, *b = right;
    if (a->turn != b->turn)
        return COMPARE(a->turn, b->turn);
    return a->class != b->class ? COMPARE(a->class, b->class) : COMPARE(a->node, b->node);
}

static int compare_launches(const void *left, const void *right)
{
    const struct deed *a = left, *b = right;
    return a->subject != b->subject ? COMPARE(a->subject, b->subject) : COMPARE(a->node, b->node);
}

bool works_carry_out(struct works *works, struct draft *draft, deed_vec *deeds)
{
    const struct foreman foreman = {works, draft, deeds};
    SORT(works->launches, compare_launches);
    SORT(works->binds, compare_shipments);
    SORT(works->departures, compare_shipments);
    SORT(works->arrivals, compare_shipments);
    draft->work += 8 * (works->binds.len + works->departures.len + works->arrivals.len);
    /* Binds come before launches: those pods can start at once, and new hosts dilute a spread. */
    while (bind_round(&foreman) || attempt_each(&foreman, &works->launches) ||
           move_round(&foreman, REACH_OWN_ZONE) || move_round(&foreman, REACH_AS_NEEDED) ||
           attempt_each(&foreman, &works->removals) || move_round(&foreman, REACH_ANYWHERE))
        continue;
    return !works->departures.len && !works->arrivals.len && !works->removals.len;
}
