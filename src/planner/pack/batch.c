#include "planner/pack/batch.h"

#include "planner/pack/place.h"
#include "planner/pack/purchase.h"
#include "planner/solution/judge.h"

id_vec still_loose(struct solution *solution, id_vec classes)
{
    id_vec loose = {0};
    EACH (class, classes)
        if (solution->loose[*class] > 0)
            PUSH(&solution->scratch, loose, *class);
    return loose;
}

/* Looks ahead first; what that took on credit and could not make good is placed again strictly. */
bool place_batch(struct solution *solution, id_vec classes, const struct budget *budget)
{
    static const enum strictness passes[] = {CHECK_AHEAD, CHECK_SETTLED};
    const struct purchase_terms terms = {.style = STYLE_PLAIN,
                                         .breadth = budget->breadth,
                                         .machine_noise = 0.002,
                                         .cost_limit = INT64_MAX,
                                         .zone = NONE,
                                         .progress = solution->problem->policy->progress};
    const struct arena_point scratch = arena_mark(&solution->scratch);
    id_vec loose = still_loose(solution, classes);
    for (size_t pass = 0; pass < ARRAY_LEN(passes) && loose.len; pass++) {
        solution->occupancy.strictness = passes[pass];
        sort_hardest_first(solution, loose);
        place_classes(solution, loose);
        purchase(solution, loose, &terms);
        place_classes(solution, still_loose(solution, loose));
        lift_unsettled(solution);
        loose = still_loose(solution, classes);
    }
    arena_rewind(&solution->scratch, scratch);
    return !loose.len;
}
