#include "planner/sequence.h"

#include "planner/place.h"
#include "planner/purchase.h"

struct sequencer {
    const struct draft *target;
    struct draft *replay;
    struct arena *arena;
    deed_vec *deeds;
    struct works rest; /* launches and binds for pending pods that are not yet done */
};

void replay_init(struct draft *replay, const struct draft *like)
{
    draft_init(replay, like->context, CHECK_EXACT);
    replay->weighs_wishes = like->weighs_wishes && like->problem->policy->preference_cost > 0;
    while (replay->occupancy.nodes.len < like->occupancy.nodes.len)
        draft_add_berth(replay);
}

/* All of the nodes' moves and removals, or none. */
static bool carry_out_together(struct sequencer *sequencer, id_vec nodes)
{
    struct works works = {.arena = sequencer->arena};
    const size_t mark = draft_mark(sequencer->replay), done = sequencer->deeds->len;
    EACH (node, nodes)
        works_add(&works, sequencer->target, *node);
    if (!works_carry_out(&works, sequencer->replay, sequencer->deeds)) {
        draft_undo(sequencer->replay, mark);
        sequencer->deeds->len = done;
        return false;
    }
    EACH (launch, works.launches)
        PUSH(sequencer->arena, sequencer->rest.launches, *launch);
    EACH (bind, works.binds)
        PUSH(sequencer->arena, sequencer->rest.binds, *bind);
    return true;
}

/* A group may need another's changes first. Those that fail to the last get one try together. */
static bool carry_out_groups(struct sequencer *sequencer, const struct groups *groups)
{
    id_vec left = {0}, nodes = {0};
    for (uint32_t group = 0; group < groups->members.len; group++)
        if (groups->members.at[group].len)
            PUSH(sequencer->arena, left, group);
    for (size_t before = SIZE_MAX; left.len && left.len < before;) {
        size_t kept = 0;
        before = left.len;
        EACH (group, left)
            if (!carry_out_together(sequencer, groups->members.at[*group]))
                left.at[kept++] = *group;
        left.len = kept;
        works_carry_out(&sequencer->rest, sequencer->replay, sequencer->deeds);
    }
    EACH (group, left)
        EACH (node, groups->members.at[*group])
            PUSH(sequencer->arena, nodes, *node);
    return carry_out_together(sequencer, nodes);
}

void place_leftovers(struct draft *replay, const bool *withheld, struct arena *arena,
                     deed_vec *deeds)
{
    const size_t mark = draft_mark(replay);
    ranked_vec line = {0};
    for (uint32_t class = 0; class < replay->problem->classes.len; class ++) {
        const struct pod_class *pods = draft_class(replay, class);
        if (replay->loose[class] && pods->role == ROLE_PENDING &&
            !class_awaits_gang(replay, class) && !(withheld && withheld[class]))
            PUSH(arena, line,
                 (struct ranked){replay->problem->rank_of[pods->pods.at[replay->placed[class]]],
                                 class});
    }
    SORT(line, ranked_compare);
    for (bool progress = true; progress;) {
        progress = false;
        EACH (waiting, line)
            while (replay->loose[waiting->id] &&
                   (place_class(replay, waiting->id, replay->loose[waiting->id]) ||
                    purchase_for_one(replay, waiting->id) != NONE))
                progress = true;
    }
    deeds_from_journal(replay, mark, arena, deeds);
}

bool sequence(const struct draft *target, const struct groups *groups, struct draft *replay,
              struct arena *arena, deed_vec *deeds)
{
    struct sequencer sequencer = {target, replay, arena, deeds, {.arena = arena}};
    deeds->len = 0;
    for (uint32_t node = 0; node < target->occupancy.nodes.len; node++)
        if (group_of(groups, node) == NONE)
            works_add(&sequencer.rest, target, node);
    works_carry_out(&sequencer.rest, replay, deeds);
    const bool all_groups = carry_out_groups(&sequencer, groups);
    works_carry_out(&sequencer.rest, replay, deeds);
    return all_groups && !sequencer.rest.binds.len;
}
