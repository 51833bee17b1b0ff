#include "planner/improve/gamble.h"

#include "planner/pack/place.h"
#include "planner/pack/resize.h"

enum {
    MOST_PODS = 48,
    MOST_LAUNCHES = 8,
};

bool gamble_suits(struct draft *draft, id_vec classes, bool is_scarce)
{
    int64_t pods = 0;
    if (!is_scarce && !draft->context->market.has_limits)
        return false;
    EACH (class, classes)
        pods += draft->loose[*class];
    return pods > 0 && pods <= MOST_PODS && rng_chance(&draft->rng, is_scarce ? 0.6 : 0.3);
}

/* A random site for a random one of the pods, in the tier that the pod would get; or NONE. */
static uint32_t draw_site(struct draft *draft, id_vec classes)
{
    const struct market *market = &draft->context->market;
    const uint32_t class = classes.at[rng_below(&draft->rng, classes.len)];
    if (market->first_fit[class] == NONE)
        return NONE;
    const struct machine *machine =
        &market->machines
             .at[market->suitable[class].at[rng_below(&draft->rng, market->suitable[class].len)]];
    const uint32_t site = machine->sites.at[rng_below(&draft->rng, machine->sites.len)];
    const bool in_tier = machine->tier <= MAX(market->machines.at[market->first_fit[class]].tier,
                                              market->own_tier[class]);
    return in_tier && bit_test(draft_class(draft, class)->sites, site) &&
                   class_fits_room(draft_class(draft, class), machine->room)
               ? site
               : NONE;
}

static void launch_fleet(struct draft *draft, id_vec classes, id_vec *open)
{
    const uint32_t wanted = rng_below(&draft->rng, MOST_LAUNCHES + 1);
    uint32_t site = NONE;
    for (uint32_t tries = 0, launched = 0; tries < 2 * MOST_LAUNCHES && launched < wanted;
         tries++) {
        /* Good fleets often repeat one machine. */
        if (site == NONE || rng_chance(&draft->rng, 0.6))
            site = draw_site(draft, classes);
        const uint32_t node = site == NONE ? NONE : draft_launch(draft, site);
        draft->work += 3;
        if (node == NONE)
            continue;
        PUSH(&draft->scratch, *open, node);
        launched++;
    }
}

/* One entry for each loose pod: running pods first, then by rank, and among equals at random with a
 * leaning towards the small or the large. */
static ranked_vec form_line(struct draft *draft, id_vec classes)
{
    const double leaning = 4 * rng_unit(&draft->rng) - 2;
    const bool by_rank = rng_chance(&draft->rng, 0.7);
    ranked_vec line = {0};
    double top = 1e-12;
    EACH (class, classes)
        top = MAX(top, draft_value(draft, *class));
    EACH (class, classes) {
        const struct pod_class *pods = draft_class(draft, *class);
        for (int32_t i = 0; i < draft->loose[*class]; i++) {
            const double rank = pods->role == ROLE_PENDING
                                    ? draft_rank(draft, *class, draft->placed[*class] + i)
                                    : -1.0;
            PUSH(&draft->scratch, line,
                 (struct ranked){(by_rank ? 4 * rank : 0) + rng_unit(&draft->rng) +
                                     leaning * draft_value(draft, *class) / top,
                                 *class});
        }
    }
    SORT(line, ranked_compare);
    return line;
}

void gamble(struct draft *draft, id_vec classes, id_vec *open)
{
    const double noise = rng_chance(&draft->rng, 0.5) ? 0.2 : 20;
    size_t kept = open->len;
    launch_fleet(draft, classes, open);
    const ranked_vec line = form_line(draft, classes);
    EACH (next, line)
        place_among(draft, next->id, *open, noise, 0.8);
    for (size_t i = kept; i < open->len; i++) {
        if (!draft_node(draft, open->at[i])->entries.len) {
            draft_close(draft, open->at[i]);
            continue;
        }
        node_shrink(draft, open->at[i]);
        open->at[kept++] = open->at[i];
    }
    open->len = kept;
}
