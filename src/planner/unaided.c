#include "planner/unaided.h"

#include "planner/place.h"
#include "planner/sequence.h"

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
    uint32_t best = NONE, found = 0;
    for (size_t looked = 0; looked < count && found < SAMPLE; looked++) {
        const uint32_t node = rehearsal->cursor = (rehearsal->cursor + 1) % count;
        if (!draft_node(draft, node)->open || rehearsal->cordoned[node] ||
            !admits(&draft->occupancy, class, node))
            continue;
        found++;
        if (best == NONE || free_share(draft, node) > free_share(draft, best))
            best = node;
    }
    return best != NONE && draft_place(draft, class, best);
}

static bool drain(struct rehearsal *rehearsal, uint32_t node)
{
    struct draft *draft = &rehearsal->draft;
    const struct berth *berth = draft_node(draft, node);
    for (size_t i = berth->entries.len; i-- > 0;) {
        const struct entry entry = berth->entries.at[i];
        for (int32_t left = class_is_placeable(draft_class(draft, entry.class)) ? entry.count : 0;
             left > 0; left--) {
            draft_lift(draft, entry.class, node, 1);
            if (!schedule(rehearsal, entry.class))
                return false;
        }
    }
    draft_close(draft, node);
    return true;
}

static bool rehearse(struct rehearsal *rehearsal, deed_vec deeds)
{
    bool ok = true;
    EACH (deed, deeds)
        rehearsal->cordoned[deed->node] |= deed->op == DEED_REMOVE;
    EACH (deed, deeds) {
        if (deed->op == DEED_LAUNCH)
            ok = ok && deed_perform(&rehearsal->draft, deed);
        else if (deed->op == DEED_BIND)
            deed_perform(&rehearsal->draft, deed);
        /* Only a scheduler that follows the plan can move a pod off a node that stays. */
        ok = ok && (deed->op != DEED_MOVE || rehearsal->cordoned[deed->from]);
    }
    EACH (deed, deeds)
        ok = ok && (deed->op != DEED_REMOVE || drain(rehearsal, deed->node));
    EACH (deed, deeds)
        rehearsal->cordoned[deed->node] = false;
    return ok;
}

void rehearse_unaided(const struct draft *like, batch_vec batches, bool *succeeds)
{
    struct rehearsal rehearsal = {.cursor = 0};
    replay_init(&rehearsal.draft, like);
    rehearsal.cordoned = NEW_ARRAY(&rehearsal.draft.scratch, bool, like->occupancy.nodes.len);
    for (size_t i = 0; i < batches.len; i++) {
        succeeds[i] = rehearse(&rehearsal, batches.at[i].deeds);
        if (!succeeds[i])
            draft_undo(&rehearsal.draft, 0);
        draft_commit(&rehearsal.draft);
    }
    draft_free(&rehearsal.draft);
}
