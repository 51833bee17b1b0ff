#include "planner/pack/construct.h"

#include "planner/draft/judge.h"
#include "planner/pack/batch.h"
#include "planner/pack/place.h"
#include "planner/pack/rationing.h"
#include "planner/pack/rescue.h"

/* Whether some node would have room if all of its pods that may move were gone. */
static bool room_could_be_made(const struct draft *draft, const struct pod_class *class)
{
    const struct problem *problem = draft->problem;
    EACH_BIT (node, class->sites, problem->movable_pods ? problem->sites.existing : 0) {
        bool fits = true;
        for (size_t i = 0; i < class->needs.len && fits; i++) {
            const struct need *need = &class->needs.at[i];
            int64_t room = occupancy_room(&draft->occupancy, node, need->index);
            EACH (entry, draft_node(draft, node)->entries)
                room +=
                    draft_class(draft, entry->class)->role == ROLE_MOVABLE
                        ? entry->count * class_need(draft_class(draft, entry->class), need->index)
                        : 0;
            fits = room >= need->value;
        }
        if (fits)
            return true;
    }
    return false;
}

id_vec hopeful_classes(struct draft *draft)
{
    id_vec classes = {0};
    for (uint32_t class = 0; class < draft->problem->classes.len; class ++) {
        if (!draft->loose[class])
            continue;
        const struct arena_point scratch = arena_mark(&draft->scratch);
        const size_t nodes = draft->occupancy.nodes.len;
        if (draft->context->market.first_fit[class] != NONE ||
            bitset_next(nodes_with_room(draft, class), 0, nodes) < nodes ||
            room_could_be_made(draft, draft_class(draft, class)))
            PUSH(&draft->occupancy.arena, classes, class);
        else
            draft_hold_back(draft, class, draft->loose[class]);
        arena_rewind(&draft->scratch, scratch);
    }
    return classes;
}

/* Takes every pod that the plan has placed off its node, as changes that can be undone. */
static void clear(struct draft *draft)
{
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++) {
        id_vec lifted = {0};
        draft_lift_arrivals(draft, node, &lifted);
        if (draft_node(draft, node)->open && node_is_launched(&draft->occupancy, node))
            draft_close(draft, node);
    }
}

void construct(struct draft *draft, id_vec classes, const struct budget *budget)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    EACH (class, classes) {
        const uint32_t nominated = draft_class(draft, *class)->sample->nominated_node;
        while (nominated != NONE && draft->loose[*class] && draft_place(draft, *class, nominated))
            continue;
    }
    if (!place_batch(draft, classes, budget)) {
        /* The batch packs best, but heeds no rank. Serving the line in order may do better. */
        rescue(draft, classes, draft->work + budget->rationing);
        const size_t mark = draft_mark(draft);
        if (still_loose(draft, classes).len) {
            clear(draft);
            place_in_line(draft, classes, budget);
            rescue(draft, classes, draft->work + budget->rationing);
            if (placement_gain(draft, mark) <= 0)
                draft_undo(draft, mark);
        }
    }
    draft_commit(draft);
    arena_rewind(&draft->scratch, scratch);
}
