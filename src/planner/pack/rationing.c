#include "planner/pack/rationing.h"

#include "planner/pack/batch.h"

/* One pending pod's place in the line for scarce room. */
struct claimant {
    uint32_t rank;
    uint32_t class;
    double size;
};

typedef VEC(struct claimant) claimant_vec;

static int compare_claimants(const void *left, const void *right)
{
    const struct claimant *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->class, b->class);
}

/* By resource, on all open nodes together. */
static double *free_room(struct solution *solution)
{
    double *room = NEW_ARRAY(&solution->scratch, double, solution->problem->resources.len);
    for (size_t r = 0; r < solution->problem->resources.len; r++)
        EACH_BIT (node, solution->occupancy.open, solution->occupancy.nodes.len)
            room[r] += (double)MAX(occupancy_room(&solution->occupancy, node, r), 0);
    return room;
}

/* By resource: how much a unit counts towards a pod's size. The scarcest counts by far the most. */
static const double *scarcity_weights(struct solution *solution, id_vec classes)
{
    const size_t resources = solution->problem->resources.len;
    double *weights = NEW_ARRAY(&solution->scratch, double, resources);
    EACH (class, classes)
        EACH (need, solution_class(solution, *class)->needs)
            weights[need->index] += (double)need->value * solution->loose[*class];
    const double *room = free_room(solution);
    for (size_t r = 0; r < resources; r++) {
        const double supply = 1 + room[r];
        const double pressure = weights[r] / supply;
        weights[r] = pressure * pressure * pressure / supply;
    }
    return weights;
}

/* By rank and then the smallest first, which among equals places the most pods. */
static claimant_vec form_line(struct solution *solution, id_vec classes)
{
    const double *weights = scarcity_weights(solution, classes);
    claimant_vec line = {0};
    EACH (class, classes) {
        const struct pod_class *pods = solution_class(solution, *class);
        double size = solution->context->market.first_fit[*class] == NONE
                          ? 0
                          : solution_value(solution, *class);
        if (size == 0)
            EACH (need, pods->needs)
                size += weights[need->index] * (double)need->value;
        EACH (pod, pods->pods)
            PUSH(&solution->scratch, line,
                 (struct claimant){solution->problem->rank_of[*pod], *class, size});
    }
    SORT(line, compare_claimants);
    return line;
}

struct rationing {
    struct solution *solution;
    id_vec classes;
    const struct budget *budget;
    uint64_t work_limit;
    claimant_vec line; /* all held back, but for those before `served` */
    size_t served;
};

static void let_in(const struct rationing *rationing, size_t end, int32_t sign)
{
    for (size_t i = rationing->served; i < end; i++)
        solution_hold_back(rationing->solution, rationing->line.at[i].class, -sign);
}

static bool would_serve(const struct rationing *rationing, size_t end)
{
    const size_t mark = solution_mark(rationing->solution);
    let_in(rationing, end, 1);
    const bool all = place_batch(rationing->solution, rationing->classes, rationing->budget);
    solution_undo(rationing->solution, mark);
    let_in(rationing, end, -1);
    return all;
}

/* Places what it can of the line up to `end`. Returns the classes that were left wanting, whose
 * loose pods it holds back again. */
static id_vec serve(struct rationing *rationing, size_t end)
{
    struct solution *solution = rationing->solution;
    let_in(rationing, end, 1);
    place_batch(solution, rationing->classes, rationing->budget);
    rationing->served = end;
    const id_vec wanting = still_loose(solution, rationing->classes);
    EACH (class, wanting)
        solution_hold_back(solution, *class, solution->loose[*class]);
    return wanting;
}

/* Where, up to `end`, the pods that no launch can take have used up some resource. */
static size_t end_of_supply(const struct rationing *rationing, size_t end)
{
    struct solution *solution = rationing->solution;
    double *left = free_room(solution);
    for (size_t i = rationing->served; i < end; i++) {
        const uint32_t class = rationing->line.at[i].class;
        if (solution->context->market.first_fit[class] != NONE)
            continue;
        EACH (need, solution_class(solution, class)->needs)
            if ((left[need->index] -= (double)need->value) < 0)
                return i;
    }
    return end;
}

/* The end of the longest stretch of the line that can all be placed, or near it. Where a resource
 * runs out, that is seldom much sooner, so the search starts from there. */
static size_t longest_served(const struct rationing *rationing, size_t end)
{
    size_t low = rationing->served, high = end_of_supply(rationing, end);
    if (high == low || would_serve(rationing, high))
        return high;
    for (size_t step = high < end ? 4 : end;
         high - low > 1 && solution_has_time(rationing->solution, rationing->work_limit);
         step = MIN(8 * step, end)) {
        const size_t guess = high - MIN(step, (high - low + 1) / 2);
        *(would_serve(rationing, guess) ? &low : &high) = guess;
    }
    return low;
}

static size_t end_of_priority(const struct rationing *rationing)
{
    const claimant_vec line = rationing->line;
    const int32_t priority =
        solution_class(rationing->solution, line.at[rationing->served].class)->sample->priority;
    size_t end = rationing->served;
    while (end < line.len &&
           solution_class(rationing->solution, line.at[end].class)->sample->priority == priority)
        end++;
    return end;
}

/* A class that has been refused once leaves the line: rescue looks after it. */
static void dismiss(struct rationing *rationing, id_vec wanting)
{
    size_t kept = rationing->served;
    for (size_t i = kept; i < rationing->line.len; i++)
        if (!ids_contain(wanting.at, wanting.len, rationing->line.at[i].class))
            rationing->line.at[kept++] = rationing->line.at[i];
    rationing->solution->work += (rationing->line.len - rationing->served) * wanting.len / 8;
    rationing->line.len = kept;
}

void place_in_line(struct solution *solution, id_vec classes, const struct budget *budget)
{
    struct rationing rationing = {solution,
                                  classes,
                                  budget,
                                  solution->work + 2 * budget->rationing,
                                  form_line(solution, classes),
                                  0};
    EACH (class, classes)
        solution_hold_back(solution, *class, solution->loose[*class]);
    while (rationing.served < rationing.line.len) {
        const size_t tier_end = end_of_priority(&rationing);
        const size_t end = solution_has_time(solution, rationing.work_limit)
                               ? longest_served(&rationing, tier_end)
                               : tier_end;
        serve(&rationing, end);
        if (end < tier_end)
            dismiss(&rationing, serve(&rationing, end + 1));
    }
    EACH (class, classes)
        solution_release(solution, *class);
    place_batch(solution, classes, budget);
}
