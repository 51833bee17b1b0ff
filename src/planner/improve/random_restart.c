#include "planner/improve/random_restart.h"

#include "planner/pack/place.h"
#include "planner/pack/resize.h"

enum {
    MOST_PODS = 48,
    MOST_LAUNCHES = 8,
};

bool random_restart_suits(struct solution *solution, id_vec classes, bool is_scarce)
{
    int64_t pods = 0;
    if (!is_scarce && !solution->context->market.has_limits)
        return false;
    EACH (class, classes)
        pods += solution->loose[*class];
    return pods > 0 && pods <= MOST_PODS && rng_chance(&solution->rng, is_scarce ? 0.6 : 0.3);
}

/* A random site for a random one of the pods, in the tier that the pod would get; or NONE. */
static uint32_t draw_site(struct solution *solution, id_vec classes)
{
    const struct market *market = &solution->context->market;
    const uint32_t class = classes.at[rng_below(&solution->rng, classes.len)];
    if (market->first_fit[class] == NONE)
        return NONE;
    const struct machine *machine =
        &market->machines.at[market->suitable[class]
                                 .at[rng_below(&solution->rng, market->suitable[class].len)]];
    const uint32_t site = machine->sites.at[rng_below(&solution->rng, machine->sites.len)];
    const bool in_tier = machine->tier <= MAX(market->machines.at[market->first_fit[class]].tier,
                                              market->own_tier[class]);
    return in_tier && bit_test(solution_class(solution, class)->sites, site) &&
                   class_fits_room(solution_class(solution, class), machine->room)
               ? site
               : NONE;
}

static void launch_fleet(struct solution *solution, id_vec classes, id_vec *open)
{
    const uint32_t wanted = rng_below(&solution->rng, MOST_LAUNCHES + 1);
    uint32_t site = NONE;
    for (uint32_t tries = 0, launched = 0; tries < 2 * MOST_LAUNCHES && launched < wanted;
         tries++) {
        /* Good fleets often repeat one machine. */
        if (site == NONE || rng_chance(&solution->rng, 0.6))
            site = draw_site(solution, classes);
        const uint32_t node = site == NONE ? NONE : solution_launch(solution, site);
        solution->work += 3;
        if (node == NONE)
            continue;
        PUSH(&solution->scratch, *open, node);
        launched++;
    }
}

/* One entry for each loose pod: running pods first, then by rank, and among equals at random with a
 * leaning towards the small or the large. */
static ranked_vec form_line(struct solution *solution, id_vec classes)
{
    const double leaning = 4 * rng_unit(&solution->rng) - 2;
    const bool by_rank = rng_chance(&solution->rng, 0.7);
    ranked_vec line = {0};
    double top = 1e-12;
    EACH (class, classes)
        top = MAX(top, solution_value(solution, *class));
    EACH (class, classes) {
        const struct pod_class *pods = solution_class(solution, *class);
        for (int32_t i = 0; i < solution->loose[*class]; i++) {
            const double rank = pods->role == ROLE_PENDING
                                    ? solution_rank(solution, *class, solution->placed[*class] + i)
                                    : -1.0;
            PUSH(&solution->scratch, line,
                 (struct ranked){(by_rank ? 4 * rank : 0) + rng_unit(&solution->rng) +
                                     leaning * solution_value(solution, *class) / top,
                                 *class});
        }
    }
    SORT(line, ranked_compare);
    return line;
}

void random_restart(struct solution *solution, id_vec classes, id_vec *open)
{
    const double noise = rng_chance(&solution->rng, 0.5) ? 0.2 : 20;
    size_t kept = open->len;
    launch_fleet(solution, classes, open);
    const ranked_vec line = form_line(solution, classes);
    EACH (next, line)
        place_among(solution, next->id, *open, noise, 0.8);
    for (size_t i = kept; i < open->len; i++) {
        if (!solution_node(solution, open->at[i])->entries.len) {
            solution_close(solution, open->at[i]);
            continue;
        }
        node_shrink(solution, open->at[i]);
        open->at[kept++] = open->at[i];
    }
    open->len = kept;
}
