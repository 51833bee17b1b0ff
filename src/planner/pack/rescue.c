#include "planner/pack/rescue.h"

#include "planner/pack/one_pod.h"
#include "planner/solution/judge.h"

enum {
    LONGEST_CHAIN = 500
};

struct rescuer {
    struct solution *solution;
    uint64_t work_limit;
    uint32_t rank;   /* of the pod being rescued */
    uint32_t *tried; /* by class: equal to `epoch` once a search for it has begun */
    uint32_t epoch;
    bool *on_chain; /* by node */
    size_t nodes;
};

/* Equivalent classes share one search: trading a pod for its like makes no room. */
static uint32_t *tried(const struct rescuer *rescuer, uint32_t class)
{
    return &rescuer->tried[rescuer->solution->context->equivalent[class]];
}

/* Whether the class's pod at `position` in its line may lose its node to the one being rescued. */
static bool may_drop(const struct rescuer *rescuer, uint32_t class, int32_t position)
{
    return solution_class(rescuer->solution, class)->role == ROLE_PENDING &&
           solution_rank(rescuer->solution, class, position) > rescuer->rank;
}

/* Arrivals that might make way, the least deserving first. */
static ranked_vec list_victims(struct rescuer *rescuer, uint32_t class, uint32_t node)
{
    struct solution *solution = rescuer->solution;
    ranked_vec victims = {0};
    EACH (entry, solution_node(solution, node)->entries) {
        if (!entry_arrivals(*entry) || entry->class == class)
            continue;
        const bool droppable = may_drop(rescuer, entry->class, solution->placed[entry->class] - 1);
        const double value = solution_value(solution, entry->class), size = value / (value + 1);
        if (droppable || *tried(rescuer, entry->class) != rescuer->epoch)
            PUSH(&solution->scratch, victims,
                 (struct ranked){size - (droppable
                                             ? solution_rank(solution, entry->class,
                                                             solution->placed[entry->class] - 1)
                                             : 0),
                                 entry->class});
    }
    solution->work += 2 + solution_node(solution, node)->entries.len / 2;
    SORT(victims, ranked_compare);
    return victims;
}

static bool would_free_enough(const struct solution *solution, uint32_t class, uint32_t node,
                              ranked_vec victims)
{
    EACH (need, solution_class(solution, class)->needs) {
        int64_t room = occupancy_room(&solution->occupancy, node, need->index);
        for (size_t i = 0; i < victims.len && room < need->value; i++)
            room += class_need(solution_class(solution, victims.at[i].id), need->index) *
                    entry_arrivals(occupancy_entry(&solution->occupancy, victims.at[i].id, node));
        if (room < need->value)
            return false;
    }
    return victims.len > 0;
}

/* Places the pod on `node`, and lists one class for each pod that had to leave. */
static bool make_way(struct solution *solution, uint32_t class, uint32_t node, ranked_vec victims,
                     id_vec *displaced)
{
    id_vec lifted = {0};
    bool placed = false;
    EACH (victim, victims) {
        for (int32_t left = entry_arrivals(occupancy_entry(&solution->occupancy, victim->id, node));
             left > 0 && !placed; left--) {
            solution_lift(solution, victim->id, node, 1);
            PUSH(&solution->scratch, lifted, victim->id);
            placed = solution_place(solution, class, node);
        }
    }
    for (size_t i = lifted.len; placed && i-- > 0;)
        if (!solution_place(solution, lifted.at[i], node))
            PUSH(&solution->scratch, *displaced, lifted.at[i]);
    return placed;
}

static bool find_room(struct rescuer *rescuer, uint32_t class, int depth);

static bool displace_on(struct rescuer *rescuer, uint32_t class, uint32_t node, int depth)
{
    struct solution *solution = rescuer->solution;
    const struct arena_point scratch = arena_mark(&solution->scratch);
    const size_t mark = solution_mark(solution);
    const ranked_vec victims = list_victims(rescuer, class, node);
    id_vec displaced = {0};
    bool done = would_free_enough(solution, class, node, victims) &&
                make_way(solution, class, node, victims, &displaced);
    rescuer->on_chain[node] = true;
    for (size_t i = 0; done && i < displaced.len; i++)
        done = may_drop(rescuer, displaced.at[i], solution->placed[displaced.at[i]]) ||
               find_room(rescuer, displaced.at[i], depth + 1);
    rescuer->on_chain[node] = false;
    if (!done)
        solution_undo(solution, mark);
    arena_rewind(&solution->scratch, scratch);
    return done;
}

static bool find_room(struct rescuer *rescuer, uint32_t class, int depth)
{
    struct solution *solution = rescuer->solution;
    if (*tried(rescuer, class) == rescuer->epoch)
        return false;
    if (place_or_purchase(solution, class, 1))
        return true;
    *tried(rescuer, class) = rescuer->epoch;
    for (uint32_t node = 0; node < rescuer->nodes && depth < LONGEST_CHAIN &&
                            solution_has_time(solution, rescuer->work_limit);
         node++) {
        const struct node_state *node_state = solution_node(solution, node);
        if (node_state->open && !rescuer->on_chain[node] &&
            bit_test(solution_class(solution, class)->sites, node_state->site) &&
            displace_on(rescuer, class, node, depth)) {
            *tried(rescuer, class) = 0;
            return true;
        }
    }
    return false;
}

static bool rescue_one(struct rescuer *rescuer, uint32_t class)
{
    struct solution *solution = rescuer->solution;
    const size_t mark = solution_mark(solution);
    rescuer->rank = solution_rank(solution, class, solution->placed[class]);
    if (find_room(rescuer, class, 0) && changes_settled(solution, mark) &&
        placement_gain(solution, mark) > 0) {
        rescuer->epoch++;
        return true;
    }
    solution_undo(solution, mark);
    return false;
}

void rescue(struct solution *solution, id_vec classes, uint64_t work_limit)
{
    const struct arena_point scratch = arena_mark(&solution->scratch);
    struct rescuer rescuer = {.solution = solution,
                              .work_limit = work_limit,
                              .epoch = 1,
                              .nodes = solution->occupancy.nodes.len};
    ranked_vec line = {0};
    rescuer.tried = NEW_ARRAY(&solution->scratch, uint32_t, solution->problem->classes.len);
    rescuer.on_chain = NEW_ARRAY(&solution->scratch, bool, rescuer.nodes);
    for (bool progress = true; progress && solution_has_time(solution, work_limit);) {
        progress = false;
        line.len = 0;
        EACH (class, classes)
            if (solution->loose[*class] > 0)
                PUSH(&solution->scratch, line,
                     (struct ranked){solution_rank(solution, *class, solution->placed[*class]),
                                     *class});
        SORT(line, ranked_compare);
        EACH (waiting, line)
            while (solution_has_time(solution, work_limit) && solution->loose[waiting->id] > 0 &&
                   rescue_one(&rescuer, waiting->id))
                progress = true;
    }
    arena_rewind(&solution->scratch, scratch);
}
