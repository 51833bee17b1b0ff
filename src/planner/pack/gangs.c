#include "planner/pack/gangs.h"

#include "planner/pack/batch.h"
#include "planner/pack/rescue.h"
#include "planner/pack/resize.h"

bool lift_broken_gangs(struct draft *draft)
{
    const size_t gangs = draft->problem->cluster->gangs.len;
    bitword *broken = bitset_new(&draft->scratch, gangs);
    for (uint32_t gang = 0; gang < gangs; gang++)
        if (gang_is_broken(draft, gang))
            bit_set(broken, gang);
    if (bitset_next(broken, 0, gangs) == gangs)
        return false;
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++) {
        const struct berth *berth = draft_node(draft, node);
        const size_t mark = draft_mark(draft);
        for (size_t i = berth->entries.len; i-- > 0;) {
            const struct pod_class *class = draft_class(draft, berth->entries.at[i].class);
            if (class->role == ROLE_PENDING && class->gang != NONE && bit_test(broken, class->gang))
                draft_lift(draft, berth->entries.at[i].class, node, berth->entries.at[i].count);
        }
        if (draft_mark(draft) == mark || !node_is_launched(&draft->occupancy, node))
            continue;
        if (berth->entries.len)
            node_shrink(draft, node);
        else
            draft_close(draft, node);
    }
    return true;
}

static void hold_back_short_gangs(struct draft *draft, id_vec classes)
{
    EACH (class, classes)
        if (class_awaits_gang(draft, *class))
            draft_hold_back(draft, *class, draft->loose[*class]);
}

struct settler {
    struct draft *draft;
    const struct budget *budget;
    struct arena arena;
    struct interner failed; /* what was asked in vain since a gang was last placed */
    uint64_t failures;
};

/* Whether no gang that asks the same has failed. Gangs come in order of rank, so this one could
 * displace no pod that the other could not. */
static bool is_worth_trying(struct settler *settler, uint32_t gang, id_vec members)
{
    const struct draft *draft = settler->draft;
    id_vec request = {0};
    uint32_t id;
    PUSH(&settler->arena, request,
         (uint32_t)(draft->problem->cluster->gangs.at[gang].min_members -
                    draft->gang_members[gang]));
    EACH (class, members) {
        PUSH(&settler->arena, request, draft->context->equivalent[*class]);
        PUSH(&settler->arena, request, (uint32_t)draft_class(draft, *class)->pods.len);
    }
    return intern_new(&settler->failed, request.at, request.len * sizeof *request.at, &id);
}

/* The more gangs have failed, the less is spent on making room for the next. */
static bool try_gang(struct settler *settler, uint32_t gang, id_vec members)
{
    struct draft *draft = settler->draft;
    const size_t mark = draft_mark(draft);
    EACH (class, members)
        draft_release(draft, *class);
    if (!place_batch(draft, members, settler->budget))
        rescue(draft, members, draft->work + settler->budget->rationing / (4 + settler->failures));
    if (!gang_is_short(draft, gang)) {
        settler->failed = (struct interner){.arena = &settler->arena};
        lift_broken_gangs(draft);
        return true;
    }
    settler->failures++;
    draft_undo(draft, mark);
    return false;
}

void settle_gangs(struct draft *draft, id_vec classes, const struct budget *budget)
{
    const struct arena_point scratch = arena_mark(&draft->scratch);
    id_vec *members = NEW_ARRAY(&draft->scratch, id_vec, draft->problem->cluster->gangs.len);
    struct settler settler = {.draft = draft, .budget = budget, .failed.arena = &settler.arena};
    ranked_vec line = {0};
    lift_broken_gangs(draft);
    EACH (class, classes) {
        const struct pod_class *pods = draft_class(draft, *class);
        if (!class_awaits_gang(draft, *class))
            continue;
        if (!members[pods->gang].len)
            PUSH(&draft->scratch, line,
                 (struct ranked){draft->problem->rank_of[pods->pods.at[0]], pods->gang});
        PUSH(&draft->scratch, members[pods->gang], *class);
    }
    SORT(line, ranked_compare);
    hold_back_short_gangs(draft, classes);
    EACH (next, line)
        if (is_worth_trying(&settler, next->id, members[next->id]))
            hold_back_short_gangs(draft, try_gang(&settler, next->id, members[next->id])
                                             ? classes
                                             : members[next->id]);
    if (line.len)
        place_batch(draft, classes, budget);
    lift_broken_gangs(draft);
    EACH (class, classes)
        draft_release(draft, *class);
    draft->keeps_gangs = true;
    draft_commit(draft);
    arena_free(&settler.arena);
    arena_rewind(&draft->scratch, scratch);
}
