#include "planner/pack/rescue.h"

#include "planner/draft/judge.h"
#include "planner/pack/one_pod.h"

enum {
    LONGEST_CHAIN = 500
};

struct rescuer {
    struct draft *draft;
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
    return &rescuer->tried[rescuer->draft->context->equivalent[class]];
}

/* Whether the class's pod at `position` in its line may lose its node to the one being rescued. */
static bool may_drop(const struct rescuer *rescuer, uint32_t class, int32_t position)
{
    return draft_class(rescuer->draft, class)->role == ROLE_PENDING &&
           draft_rank(rescuer->draft, class, position) > rescuer->rank;
}

/* Arrivals that might make way, the least deserving first. */
static ranked_vec list_victims(struct rescuer *rescuer, uint32_t class, uint32_t node)
{
    struct draft *draft = rescuer->draft;
    ranked_vec victims = {0};
    EACH (entry, draft_node(draft, node)->entries) {
        if (!entry_arrivals(*entry) || entry->class == class)
            continue;
        const bool droppable = may_drop(rescuer, entry->class, draft->placed[entry->class] - 1);
        const double value = draft_value(draft, entry->class), size = value / (value + 1);
        if (droppable || *tried(rescuer, entry->class) != rescuer->epoch)
            PUSH(&draft->scratch, victims,
                 (struct ranked){size - (droppable ? draft_rank(draft, entry->class,
                                                                draft->placed[entry->class] - 1)
                                                   : 0),
                                 entry->class});
    }
    draft->work += 2 + draft_node(draft, node)->entries.len / 2;
    SORT(victims, ranked_compare);
    return victims;
}

static bool would_free_enough(const struct draft *draft, uint32_t class, uint32_t node,
                              ranked_vec victims)
{
    EACH (need, draft_class(draft, class)->needs) {
        int64_t room = occupancy_room(&draft->occupancy, node, need->index);
        for (size_t i = 0; i < victims.len && room < need->value; i++)
            room += class_need(draft_class(draft, victims.at[i].id), need->index) *
                    entry_arrivals(occupancy_entry(&draft->occupancy, victims.at[i].id, node));
        if (room < need->value)
            return false;
    }
    return victims.len > 0;
}

/* Places the pod on `node`, and lists one class for each pod that had to leave. */
static bool make_way(struct draft *draft, uint32_t class, uint32_t node, ranked_vec victims,
                     id_vec *displaced)
{
    id_vec lifted = {0};
    bool placed = false;
    EACH (victim, victims) {
        for (int32_t left = entry_arrivals(occupancy_entry(&draft->occupancy, victim->id, node));
             left > 0 && !placed; left--) {
            draft_lift(draft, victim->id, node, 1);
            PUSH(&draft->scratch, lifted, victim->id);
            placed = draft_place(draft, class, node);
        }
    }
    for (size_t i = lifted.len; placed && i-- > 0;)
        if (!draft_place(draft, lifted.at[i], node))
            PUSH(&draft->scratch, *displaced, lifted.at[i]);
    return placed;
}

static bool find_room(struct rescuer *rescuer, uint32_t class, int depth);

static bool displace_on(struct rescuer *rescuer, uint32_t class, uint32_t node, int depth)
{
    struct draft *draft = rescuer->draft;
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const size_t mark = draft_mark(draft);
    const ranked_vec victims = list_victims(rescuer, class, node);
    id_vec displaced = {0};
    bool done = would_free_enough(draft, class, node, victims) &&
                make_way(draft, class, node, victims, &displaced);
    rescuer->on_chain[node] = true;
    for (size_t i = 0; done && i < displaced.len; i++)
        done = may_drop(rescuer, displaced.at[i], draft->placed[displaced.at[i]]) ||
               find_room(rescuer, displaced.at[i], depth + 1);
    rescuer->on_chain[node] = false;
    if (!done)
        draft_undo(draft, mark);
    arena_rewind(&draft->scratch, scratch);
    return done;
}

static bool find_room(struct rescuer *rescuer, uint32_t class, int depth)
{
    struct draft *draft = rescuer->draft;
    if (*tried(rescuer, class) == rescuer->epoch)
        return false;
    if (place_or_purchase(draft, class, 1))
        return true;
    *tried(rescuer, class) = rescuer->epoch;
    for (uint32_t node = 0; node < rescuer->nodes && depth < LONGEST_CHAIN &&
                            draft_has_time(draft, rescuer->work_limit);
         node++) {
        const struct berth *berth = draft_node(draft, node);
        if (berth->open && !rescuer->on_chain[node] &&
            bit_test(draft_class(draft, class)->sites, berth->site) &&
            displace_on(rescuer, class, node, depth)) {
            *tried(rescuer, class) = 0;
            return true;
        }
    }
    return false;
}

static bool rescue_one(struct rescuer *rescuer, uint32_t class)
{
    struct draft *draft = rescuer->draft;
    const size_t mark = draft_mark(draft);
    rescuer->rank = draft_rank(draft, class, draft->placed[class]);
    if (find_room(rescuer, class, 0) && changes_settled(draft, mark) &&
        placement_gain(draft, mark) > 0) {
        rescuer->epoch++;
        return true;
    }
    draft_undo(draft, mark);
    return false;
}

void rescue(struct draft *draft, id_vec classes, uint64_t work_limit)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    struct rescuer rescuer = {
        .draft = draft, .work_limit = work_limit, .epoch = 1, .nodes = draft->occupancy.nodes.len};
    ranked_vec line = {0};
    rescuer.tried = NEW_ARRAY(&draft->scratch, uint32_t, draft->problem->classes.len);
    rescuer.on_chain = NEW_ARRAY(&draft->scratch, bool, rescuer.nodes);
    for (bool progress = true; progress && draft_has_time(draft, work_limit);) {
        progress = false;
        line.len = 0;
        EACH (class, classes)
            if (draft->loose[*class] > 0)
                PUSH(&draft->scratch, line,
                     (struct ranked){draft_rank(draft, *class, draft->placed[*class]), *class});
        SORT(line, ranked_compare);
        EACH (waiting, line)
            while (draft_has_time(draft, work_limit) && draft->loose[waiting->id] > 0 &&
                   rescue_one(&rescuer, waiting->id))
                progress = true;
    }
    arena_rewind(&draft->scratch, scratch);
}
