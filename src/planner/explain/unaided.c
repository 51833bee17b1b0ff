#include "planner/explain/unaided.h"

#include "planner/pack/place.h"
#include "planner/sequence/sequence.h"

/* kube-scheduler, too, scores only a sample of the nodes that fit. */
enum {
    SAMPLE = 16
};

struct rehearsal {
    struct draft draft;
    bool *cordoned; /* by node */
    uint32_t cursor;
};

static double free_share(const struct draft *draft, uint32_t node)
{
    const amount_list capacity =
        site_capacity(&draft->problem->sites, draft_node(draft, node)->site);
    return (double)occupancy_room(&draft->occupancy, node, RESOURCE_CPU) /
               (double)MAX(amount_of(capacity, SYM_CPU), 1) +
           (double)occupancy_room(&draft->occupancy, node, RESOURCE_MEMORY) /
               (double)MAX(amount_of(capacity, SYM_MEMORY), 1);
}

static bool schedule(struct rehearsal *rehearsal, uint32_t class)
{
    struct draft *draft = &rehearsal->draft;
    const size_t count = draft->occupancy.nodes.len;
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const bitword *fitting = nodes_fitting(draft, class);
    const size_t ends[] = {count, rehearsal->cursor + 1};
    uint32_t best = NONE, found = 0;
    for (size_t lap = 0; lap < 2; lap++) {
        for (uint32_t node = bitset_next(fitting, lap ? 0 : ends[1], ends[lap]);
             node < ends[lap] && found < SAMPLE; node = bitset_next(fitting, node + 1, ends[lap])) {
            if (rehearsal->cordoned[node] || !admits(&draft->occupancy, class, node))
                continue;
            if (++found == SAMPLE)
                rehearsal->cursor = node;
            if (best == NONE || free_share(draft, node) > free_share(draft, best))
                best = node;
        }
    }
    arena_rewind(&draft->scratch, scratch);
    return best != NONE && draft_place(draft, class, best);
}

static bool drain(struct rehearsal *rehearsal, uint32_t node)
{
    struct draft *draft = &rehearsal->draft;
    const struct berth *berth = draft_node(draft, node);
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        for (int32_t left = class_needs_new_home(draft_class(draft, entry.class)) ? entry.count : 0;
             left > 0; left--) {
            draft_lift(draft, entry.class, node, 1);
            if (!schedule(rehearsal, entry.class))
                return false;
        }
    }
    draft_close(draft, node);
    return true;
}

static void rehearse(struct rehearsal *rehearsal, deed_vec deeds, bool *stuck)
{
    struct draft *draft = &rehearsal->draft;
    EACH (deed, deeds) {
        rehearsal->cordoned[deed->node] |= deed->op == DEED_REMOVE;
        if (deed->op == DEED_LAUNCH || deed->op == DEED_BIND)
            deed_perform(draft, deed);
    }
    EACH (deed, deeds) {
        if (deed->op != DEED_REMOVE)
            continue;
        draft_commit(draft);
        stuck[deed->node] = !drain(rehearsal, deed->node);
        if (stuck[deed->node])
            draft_undo(draft, 0);
    }
}

void rehearse_unaided(const struct draft *like, batch_vec batches, bool *stuck)
{
    struct rehearsal rehearsal = {.cursor = 0};
    replay_init(&rehearsal.draft, like);
    rehearsal.cordoned = NEW_ARRAY(&rehearsal.draft.scratch, bool, like->occupancy.nodes.len);
    EACH (batch, batches)
        rehearse(&rehearsal, batch->deeds, stuck);
    draft_free(&rehearsal.draft);
}
