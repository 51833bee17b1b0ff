#include "planner/pack/batch.h"

#include "planner/draft/judge.h"
#include "planner/pack/place.h"
#include "planner/pack/purchase.h"

id_vec still_loose(struct draft *draft, id_vec classes)
{
    id_vec loose = {0};
    EACH (class, classes)
        if (draft->loose[*class] > 0)
            PUSH(&draft->scratch, loose, *class);
    return loose;
}

/* Looks ahead first; what that took on credit and could not make good is placed again strictly. */
bool place_batch(struct draft *draft, id_vec classes, const struct budget *budget)
{
    static const enum strictness passes[] = {CHECK_AHEAD, CHECK_SETTLED};
    const struct purchase_terms terms = {.style = STYLE_PLAIN,
                                         .breadth = budget->breadth,
                                         .machine_noise = 0.002,
                                         .cost_limit = INT64_MAX,
                                         .zone = NONE,
                                         .progress = draft->problem->policy->progress};
    const struct arena_point scratch = arena_mark(&draft->scratch);
    id_vec loose = still_loose(draft, classes);
    for (size_t pass = 0; pass < ARRAY_LEN(passes) && loose.len; pass++) {
        draft->occupancy.strictness = passes[pass];
        sort_hardest_first(draft, loose);
        place_classes(draft, loose);
        purchase(draft, loose, &terms);
        place_classes(draft, still_loose(draft, loose));
        lift_unsettled(draft);
        loose = still_loose(draft, classes);
    }
    arena_rewind(&draft->scratch, scratch);
    return !loose.len;
}
