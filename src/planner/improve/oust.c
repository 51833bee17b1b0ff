/* Moves the pods that squat on dedicated nodes off them, at any price. */
#include "planner/improve/improve.h"
#include "planner/pack/one_pod.h"

static void oust_one(struct search *search, uint32_t class, uint32_t node)
{
    struct draft *draft = search->draft;
    const struct score before = draft->score;
    draft_lift(draft, class, node, 1);
    const bool done = place_or_purchase(draft, class, 1) && draft->score.stale < before.stale &&
                      search_commit(search, before);
    if (!done)
        draft_undo(draft, 0);
    arena_reset(&draft->scratch);
}

void oust_squatters(struct search *search)
{
    struct draft *draft = search->draft;
    const struct problem *problem = draft->problem;
    const enum strictness strictness = draft->occupancy.strictness;
    draft->occupancy.strictness = CHECK_SETTLED;
    EACH (intruder, problem->cluster->intruders) {
        const struct pod *pod = &problem->cluster->pods.at[intruder->pod];
        const uint32_t class = problem->class_of[intruder->pod];
        if (pod_is_ousted(pod) && problem->classes.at[class].role == ROLE_MOVABLE &&
            occupancy_entry(&draft->occupancy, class, pod->node).count)
            oust_one(search, class, pod->node);
    }
    draft->occupancy.strictness = strictness;
}
