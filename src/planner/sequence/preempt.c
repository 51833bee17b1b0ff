#include "planner/sequence/preempt.h"

#include "planner/pack/gangs.h"
#include "planner/pack/one_pod.h"
#include "planner/pack/place.h"
#include "planner/sequence/sequence.h"
#include "planner/sequence/victims.h"

const char *preemption_bar(const struct problem *problem, const struct pod_class *class)
{
    if (class->sample->never_preempts)
        return "not eligible due to preemptionPolicy=Never";
    if (class->awaits_victims)
        return "not eligible due to a terminating pod on the nominated node";
    return problem->policy->preempt ? NULL : "off, by --no-preempt";
}

static bool may_preempt(const struct draft *draft, uint32_t class)
{
    const struct pod_class *pods = draft_class(draft, class);
    return outranks_any(draft->problem, pods) && !preemption_bar(draft->problem, pods);
}

/* Below 1, and the higher the more nodes suit the class. */
static double ease_of(const struct problem *problem, const struct pod_class *class)
{
    double nodes = 0;
    EACH_BIT (node, class->sites, problem->sites.existing)
        nodes++;
    return nodes / (nodes + 1);
}

/* By rank, and among equals the pickiest first. */
static ranked_vec list_preemptors(struct draft *draft, struct arena *arena)
{
    ranked_vec line = {0};
    for (uint32_t class = 0; class < draft->problem->classes.len; class ++) {
        const struct pod_class *pods = draft_class(draft, class);
        if (pods->role == ROLE_PENDING && (size_t)draft->placed[class] < pods->pods.len &&
            may_preempt(draft, class))
            PUSH(arena, line,
                 (struct ranked){draft_rank(draft, class, draft->placed[class]) +
                                     ease_of(draft->problem, pods),
                                 class});
    }
    SORT(line, ranked_compare);
    return line;
}

void make_way_for_preemptors(struct draft *draft, bool *withheld)
{
    struct arena arena = {0};
    const ranked_vec line = list_preemptors(draft, &arena);
    struct victim_picker picker = victim_picker_new(draft, &arena, true);
    struct preemption done;
    deed_vec cancelled = {0};
    draft->occupancy.strictness = CHECK_SETTLED;
    EACH (next, line) {
        if (class_awaits_gang(draft, next->id))
            continue;
        draft_release(draft, next->id);
        while (draft->loose[next->id] && preempt_for(&picker, next->id, &done)) {
            EACH (class, done.cancelled)
                PUSH(&arena, cancelled, deed_of(DEED_BIND, done.node, *class));
            arena_reset(&draft->scratch);
        }
    }
    draft_undo(draft, 0);
    EACH (bind, cancelled) {
        draft_lift(draft, bind->subject, bind->node, 1);
        withheld[bind->subject] = true;
    }
    lift_broken_gangs(draft);
    draft_commit(draft);
    arena_free(&arena);
}

/* The victim's replacement is a new pod, so even its old node must admit it afresh. */
static void rehouse(struct draft *replay, uint32_t victim, struct arena *arena, deed_vec *deeds)
{
    const uint32_t class = replay->problem->class_of[victim];
    const size_t mark = draft_mark(replay), nodes = replay->occupancy.nodes.len;
    if (!class_has_checks(draft_class(replay, class)) || draft_class(replay, class)->gang != NONE)
        return;
    const bitword *roomy = nodes_with_room(replay, class);
    uint32_t node = bitset_next(roomy, 0, nodes);
    while (node < nodes &&
           !(admits(&replay->occupancy, class, node) && draft_place(replay, class, node)))
        node = bitset_next(roomy, node + 1, nodes);
    if (node == nodes && purchase_for_one(replay, class) == NONE)
        return;
    deeds_from_journal(replay, mark, arena, deeds);
    deeds->at[deeds->len - 1].pod = victim;
}

static void serve(struct victim_picker *picker, uint32_t class, deed_vec *deeds, id_vec *victims)
{
    struct draft *replay = picker->draft;
    struct preemption done;
    while (replay->loose[class]) {
        const size_t mark = draft_mark(replay);
        if (place_or_purchase(replay, class, 1)) {
            deeds_from_journal(replay, mark, picker->arena, deeds);
            continue;
        }
        if (!may_preempt(replay, class) || !preempt_for(picker, class, &done))
            return;
        EACH (victim, done.victims) {
            struct deed deed = deed_of(DEED_PREEMPT, done.node, class);
            deed.pod = *victim;
            PUSH(picker->arena, *deeds, deed);
            PUSH(picker->arena, *victims, *victim);
        }
        PUSH(picker->arena, *deeds, deed_of(DEED_BIND, done.node, class));
        arena_reset(&replay->scratch);
    }
}

/* A gang evicts no one unless all the members that it needs get a node. */
static void serve_gang(struct victim_picker *picker, uint32_t gang, deed_vec *deeds,
                       id_vec *victims)
{
    struct draft *replay = picker->draft;
    const size_t mark = draft_mark(replay), deeds_before = deeds->len,
                 victims_before = victims->len;
    EACH (class, replay->context->gang_classes[gang])
        serve(picker, *class, deeds, victims);
    if (!gang_is_short(replay, gang))
        return;
    draft_undo(replay, mark);
    deeds->len = deeds_before;
    while (victims->len > victims_before)
        pardon(picker, victims->at[--victims->len]);
}

deed_vec preempt_and_finish(struct draft *replay, struct arena *arena)
{
    const ranked_vec line = list_preemptors(replay, arena);
    struct victim_picker picker = victim_picker_new(replay, arena, false);
    deed_vec deeds = {0};
    id_vec victims = {0};
    EACH (next, line) {
        if (class_awaits_gang(replay, next->id))
            serve_gang(&picker, draft_class(replay, next->id)->gang, &deeds, &victims);
        else
            serve(&picker, next->id, &deeds, &victims);
    }
    EACH (victim, victims) {
        rehouse(replay, *victim, arena, &deeds);
        arena_reset(&replay->scratch);
    }
    place_leftovers(replay, NULL, arena, &deeds);
    return deeds;
}
