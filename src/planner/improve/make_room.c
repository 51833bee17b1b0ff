/* Moves running pods aside for pending ones, node by node. */
#include "planner/draft/judge.h"
#include "planner/improve/improve.h"
#include "planner/pack/one_pod.h"

/* Puts the lifted pods back, the largest first so that few must leave, and the rest elsewhere. */
static bool resettle(struct draft *draft, id_vec lifted, uint32_t node, const int32_t *spare)
{
    ranked_vec order = {0};
    for (uint32_t i = 0; i < lifted.len; i++)
        PUSH(&draft->scratch, order, (struct ranked){-draft_value(draft, lifted.at[i]), i});
    SORT(order, ranked_compare);
    EACH (next, order)
        while (draft->loose[lifted.at[next->id]] > spare[next->id] &&
               draft_place(draft, lifted.at[next->id], node))
            continue;
    EACH (next, order) {
        const uint32_t class = lifted.at[next->id];
        while (draft->loose[class] > spare[next->id])
            if (!place_or_purchase(draft, class, draft->loose[class] - spare[next->id]))
                return false;
    }
    return true;
}

static bool make_room_on(struct search *search, uint32_t class, uint32_t node)
{
    struct draft *draft = search->draft;
    const struct score before = draft->score;
    const struct berth *berth = draft_node(draft, node);
    int32_t *spare = NEW_ARRAY(&draft->scratch, int32_t, berth->entries.len); /* loose beforehand */
    id_vec lifted = {0};
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        if (!entry.count || entry.class == class ||
            !class_needs_new_home(draft_class(draft, entry.class)))
            continue;
        spare[lifted.len] = draft->loose[entry.class];
        PUSH(&draft->scratch, lifted, entry.class);
        draft_lift(draft, entry.class, node, entry.count);
    }
    const bool done = draft_place(draft, class, node) && resettle(draft, lifted, node, spare) &&
                      placement_gain(draft, 0) > 0 && search_commit(search, before);
    if (!done)
        draft_undo(draft, 0);
    arena_reset(&draft->scratch);
    return done;
}

/* The nodes that suit the class, those that lack the least for it first. */
static void list_nodes(struct draft *draft, uint32_t class, struct arena *arena, ranked_vec *nodes)
{
    const struct pod_class *pods = draft_class(draft, class);
    nodes->len = 0;
    EACH_BIT (node, pods->sites, draft->problem->sites.existing) {
        double lack = 0;
        EACH (need, pods->needs)
            lack +=
                (double)MAX(need->value - occupancy_room(&draft->occupancy, node, need->index), 0) /
                (double)need->value;
        if (draft_node(draft, node)->open && draft->notes.at[node].worth > 0)
            PUSH(arena, *nodes, (struct ranked){lack, node});
    }
    SORT(*nodes, ranked_compare);
    draft->work += 10 * nodes->len;
}

void make_room(struct search *search, uint64_t work)
{
    enum {
        MOST_MISSES = 50
    };
    struct draft *draft = search->draft;
    const uint64_t limit = draft->work + work;
    struct arena arena = {0};
    ranked_vec line = {0}, nodes = {0};
    search_take_stock(search);
    draft->occupancy.strictness = CHECK_SETTLED;
    /* By rank, and among equals the smallest first. */
    EACH (class, search->waiting) {
        const double value = draft_value(draft, *class);
        PUSH(&arena, line,
             (struct ranked){draft_rank(draft, *class, draft->placed[*class]) + value / (value + 1),
                             *class});
    }
    SORT(line, ranked_compare);
    for (size_t next = 0; next < line.len && draft_has_time(draft, limit); next++) {
        const uint32_t class = line.at[next].id;
        list_nodes(draft, class, &arena, &nodes);
        for (size_t i = 0, misses = 0; i < nodes.len && misses < MOST_MISSES &&
                                       draft->loose[class] > 0 && draft_has_time(draft, limit);
             i++) {
            misses++;
            while (draft->loose[class] > 0 && make_room_on(search, class, nodes.at[i].id))
                misses = 0;
        }
    }
    arena_free(&arena);
}
