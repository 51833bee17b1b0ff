#include "planner/pack/gangs.h"

#include "planner/pack/batch.h"
#include "planner/pack/rescue.h"
#include "planner/pack/resize.h"

bool lift_broken_gangs(struct solution *solution)
{
    const size_t gangs = solution->problem->cluster->gangs.len;
    bitword *broken = bitset_new(&solution->scratch, gangs);
    for (uint32_t gang = 0; gang < gangs; gang++)
        if (gang_is_broken(solution, gang))
            bit_set(broken, gang);
    if (bitset_next(broken, 0, gangs) == gangs)
        return false;
    for (uint32_t node = 0; node < solution->occupancy.nodes.len; node++) {
        const struct node_state *node_state = solution_node(solution, node);
        const size_t mark = solution_mark(solution);
        for (size_t i = node_state->entries.len; i-- > 0;) {
            const struct pod_class *class =
                solution_class(solution, node_state->entries.at[i].class);
            if (class->role == ROLE_PENDING && class->gang != NONE && bit_test(broken, class->gang))
                solution_lift(solution, node_state->entries.at[i].class, node,
                              node_state->entries.at[i].count);
        }
        if (solution_mark(solution) == mark || !node_is_launched(&solution->occupancy, node))
            continue;
        if (node_state->entries.len)
            node_shrink(solution, node);
        else
            solution_close(solution, node);
    }
    return true;
}

static void hold_back_short_gangs(struct solution *solution, id_vec classes)
{
    EACH (class, classes)
        if (class_awaits_gang(solution, *class))
            solution_hold_back(solution, *class, solution->loose[*class]);
}

struct settler {
    struct solution *solution;
    const struct budget *budget;
    struct arena arena;
    struct interner failed; /* what was asked in vain since a gang was last placed */
    uint64_t failures;
};

/* Whether no gang that asks the same has failed. Gangs come in order of rank, so this one could
 * displace no pod that the other could not. */
static bool is_worth_trying(struct settler *settler, uint32_t gang, id_vec members)
{
    const struct solution *solution = settler->solution;
    id_vec request = {0};
    uint32_t id;
    PUSH(&settler->arena, request,
         (uint32_t)(solution->problem->cluster->gangs.at[gang].min_members -
                    solution->gang_members[gang]));
    EACH (class, members) {
        PUSH(&settler->arena, request, solution->context->equivalent[*class]);
        PUSH(&settler->arena, request, (uint32_t)solution_class(solution, *class)->pods.len);
    }
    return intern_new(&settler->failed, request.at, request.len * sizeof *request.at, &id);
}

/* The more gangs have failed, the less is spent on making room for the next. */
static bool try_gang(struct settler *settler, uint32_t gang, id_vec members)
{
    struct solution *solution = settler->solution;
    const size_t mark = solution_mark(solution);
    EACH (class, members)
        solution_release(solution, *class);
    if (!place_batch(solution, members, settler->budget))
        rescue(solution, members,
               solution->work + settler->budget->rationing / (4 + settler->failures));
    if (!gang_is_short(solution, gang)) {
        settler->failed = (struct interner){.arena = &settler->arena};
        lift_broken_gangs(solution);
        return true;
    }
    settler->failures++;
    solution_undo(solution, mark);
    return false;
}

void settle_gangs(struct solution *solution, id_vec classes, const struct budget *budget)
{
    const struct arena_point scratch = arena_mark(&solution->scratch);
    id_vec *members = NEW_ARRAY(&solution->scratch, id_vec, solution->problem->cluster->gangs.len);
    struct settler settler = {
        .solution = solution, .budget = budget, .failed.arena = &settler.arena};
    ranked_vec line = {0};
    lift_broken_gangs(solution);
    EACH (class, classes) {
        const struct pod_class *pods = solution_class(solution, *class);
        if (!class_awaits_gang(solution, *class))
            continue;
        if (!members[pods->gang].len)
            PUSH(&solution->scratch, line,
                 (struct ranked){solution->problem->rank_of[pods->pods.at[0]], pods->gang});
        PUSH(&solution->scratch, members[pods->gang], *class);
    }
    SORT(line, ranked_compare);
    hold_back_short_gangs(solution, classes);
    EACH (next, line)
        if (is_worth_trying(&settler, next->id, members[next->id]))
            hold_back_short_gangs(solution, try_gang(&settler, next->id, members[next->id])
                                                ? classes
                                                : members[next->id]);
    if (line.len)
        place_batch(solution, classes, budget);
    lift_broken_gangs(solution);
    EACH (class, classes)
        solution_release(solution, *class);
    solution->keeps_gangs = true;
    solution_commit(solution);
    arena_free(&settler.arena);
    arena_rewind(&solution->scratch, scratch);
}
