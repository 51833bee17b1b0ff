#include "planner/sequence/works.h"

void operations_from_journal(const struct solution *solution, size_t mark, struct arena *arena,
                             operation_vec *operations)
{
    for (size_t i = mark; i < solution->journal.len; i++) {
        const struct change *change = &solution->journal.at[i];
        if (change->kind != CHANGE_CLAIM)
            PUSH(arena, *operations,
                 operation_of(change->kind == CHANGE_OPEN ? OPERATION_LAUNCH : OPERATION_BIND,
                              change->node, change->subject));
    }
}

bool operation_perform(struct solution *solution, const struct operation *operation)
{
    const size_t mark = solution_mark(solution);
    if (operation->op == OPERATION_LAUNCH)
        return solution_open(solution, operation->node, operation->subject);
    if (!solution_node(solution, operation->node)->open)
        return false;
    if (operation->op == OPERATION_REMOVE) {
        EACH (entry, solution_node(solution, operation->node)->entries)
            if (entry->count && class_needs_new_home(solution_class(solution, entry->class)))
                return false;
        solution_close(solution, operation->node);
        return true;
    }
    if (operation->op == OPERATION_MOVE)
        solution_lift(solution, operation->subject, operation->from, 1);
    if (solution_place(solution, operation->subject, operation->node))
        return true;
    solution_undo(solution, mark);
    return false;
}

/* A pod that a spread counts, and that no order binds, could only get in the way: it goes last. */
static bool should_wait(const struct problem *problem, const struct pod_class *class)
{
    EACH (counter, class->feeds)
        if (problem->counters.at[*counter].guards.len &&
            !(problem->counters.at[*counter].flags & COUNTER_SOUGHT))
            return !depends_on_order(class);
    return false;
}

#define LATE (INT64_C(1) << 40)

void works_add(struct works *works, const struct solution *target, uint32_t node)
{
    const struct node_state *node_state = solution_node(target, node);
    const bool launched = node_is_launched(&target->occupancy, node);
    if (launched && !(node_state->open && node_state->entries.len))
        return;
    if (launched)
        PUSH(works->arena, works->launches, operation_of(OPERATION_LAUNCH, node, node_state->site));
    if (!node_state->open)
        PUSH(works->arena, works->removals, operation_of(OPERATION_REMOVE, node, NONE));
    EACH (entry, node_state->entries) {
        const struct pod_class *class = solution_class(target, entry->class);
        struct shipment shipment = {0, entry->class, node, target->context->zones[node_state->site],
                                    entry_arrivals(*entry)};
        if (shipment.count && !node_state->open)
            continue;
        if (shipment.count && class->role == ROLE_PENDING) {
            shipment.turn =
                (should_wait(target->problem, class) ? LATE : 0) - class->sample->priority;
            PUSH(works->arena, works->binds, shipment);
        } else if (shipment.count) {
            PUSH(works->arena, works->arrivals, shipment);
        } else if (entry_departures(*entry)) {
            /* Nodes that stay give their pods up first, as others wait for the room. */
            shipment.turn = (node_state->open ? 0 : LATE) + node;
            shipment.count = entry_departures(*entry);
            PUSH(works->arena, works->departures, shipment);
        }
    }
}

void works_revert(const struct works *works, struct solution *solution)
{
    EACH (bind, works->binds)
        solution_lift(solution, bind->class, bind->node, bind->count);
    EACH (arrival, works->arrivals)
        solution_lift(solution, arrival->class, arrival->node, arrival->count);
    EACH (launch, works->launches)
        solution_close(solution, launch->node);
    EACH (removal, works->removals)
        solution_reopen(solution, removal->node);
    EACH (departure, works->departures)
        solution_lift(solution, departure->class, departure->node, -departure->count);
}

struct foreman {
    struct works *works;
    struct solution *solution;
    operation_vec *operations;
};

static bool attempt(const struct foreman *foreman, struct operation operation)
{
    if (!operation_perform(foreman->solution, &operation))
        return false;
    PUSH(foreman->works->arena, *foreman->operations, operation);
    return true;
}

/* Keeps those that fail. */
static bool attempt_each(const struct foreman *foreman, operation_vec *list)
{
    const size_t before = list->len;
    size_t kept = 0;
    EACH (operation, *list)
        if (!attempt(foreman, *operation))
            list->at[kept++] = *operation;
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
        for (;
             bind->count && attempt(foreman, operation_of(OPERATION_BIND, bind->node, bind->class));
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
        !solution_class(foreman->solution, from->class)->zonal)
        return true;
    return reach == REACH_AS_NEEDED && zone_gain(foreman->works, from->class, from->zone) < 0 &&
           zone_gain(foreman->works, from->class, to->zone) > 0;
}

static bool move_round(const struct foreman *foreman, enum reach reach)
{
    bool progress = false;
    EACH (from, foreman->works->departures) {
        const shipment_vec arrivals = arrivals_of(foreman->works, from->class);
        foreman->solution->work += 2 + arrivals.len / 4;
        EACH (to, arrivals) {
            while (from->count && to->count && within_reach(foreman, from, to, reach) &&
                   attempt(foreman, (struct operation){OPERATION_MOVE, to->node, from->class,
                                                       from->node, NONE})) {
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
    const struct operation *a = left, *b = right;
    return a->subject != b->subject ? COMPARE(a->subject, b->subject) : COMPARE(a->node, b->node);
}

bool works_carry_out(struct works *works, struct solution *solution, operation_vec *operations)
{
    const struct foreman foreman = {works, solution, operations};
    SORT(works->launches, compare_launches);
    SORT(works->binds, compare_shipments);
    SORT(works->departures, compare_shipments);
    SORT(works->arrivals, compare_shipments);
    solution->work += 8 * (works->binds.len + works->departures.len + works->arrivals.len);
    /* Binds come before launches: those pods can start at once, and new hosts dilute a spread. */
    while (bind_round(&foreman) || attempt_each(&foreman, &works->launches) ||
           move_round(&foreman, REACH_OWN_ZONE) || move_round(&foreman, REACH_AS_NEEDED) ||
           attempt_each(&foreman, &works->removals) || move_round(&foreman, REACH_ANYWHERE))
        continue;
    return !works->departures.len && !works->arrivals.len && !works->removals.len;
}
