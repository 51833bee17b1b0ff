#include "planner/improve.h"

#include "planner/judge.h"
#include "planner/neighbourhood.h"

struct improver {
    struct draft *draft;
    id_vec waiting; /* classes with pods that are left out */
    id_vec hosts;   /* existing nodes that have had arrivals */
};

static void take_stock(struct improver *improver, id_vec classes)
{
    struct draft *draft = improver->draft;
    improver->waiting.len = improver->hosts.len = 0;
    EACH (class, classes)
        if (draft->loose[*class] > 0)
            PUSH(&draft->occupancy.arena, improver->waiting, *class);
    for (uint32_t node = 0; node < draft->problem->sites.existing; node++)
        if (draft->notes.at[node].worth > 0)
            PUSH(&draft->occupancy.arena, improver->hosts, node);
    draft->work += (classes.len + draft->problem->sites.existing) / 4;
}

static double tightness_of(const struct draft *draft, id_vec nodes)
{
    double sum = 0;
    EACH (node, nodes)
        sum += tightness(draft, *node);
    return sum;
}

static id_vec nodes_of(struct draft *draft, const struct repack *move)
{
    id_vec nodes = {0};
    EACH (node, move->emptied)
        ids_add(&draft->scratch, &nodes, *node);
    EACH (node, move->receivers)
        ids_add(&draft->scratch, &nodes, *node);
    return nodes;
}

enum outcome {
    OUTCOME_UNDONE,
    OUTCOME_TIGHTER,
    OUTCOME_CHEAPER,
    OUTCOME_MORE_PLACED,
};

static enum outcome try_move(struct draft *draft, const struct repack *move)
{
    id_vec nodes = nodes_of(draft, move);
    const struct score before = draft->score;
    const double tight_before = tightness_of(draft, nodes);
    enum outcome outcome = OUTCOME_UNDONE;
    repack(draft, move);
    const int order = score_compare(draft->score, before);
    const int gain = order <= 0 || move->waiting.len ? placement_gain(draft, 0) : -1;
    EACH (change, draft->journal)
        if (change->kind == CHANGE_CLAIM)
            PUSH(&draft->scratch, nodes, change->node);
    if (gain > 0)
        outcome = OUTCOME_MORE_PLACED;
    else if (gain == 0 && order < 0)
        outcome = OUTCOME_CHEAPER;
    else if (gain == 0 && order == 0 && tightness_of(draft, nodes) >= tight_before * (1 - 1e-4))
        outcome = OUTCOME_TIGHTER;
    if (outcome == OUTCOME_UNDONE || !changes_settled(draft, 0)) {
        draft_undo(draft, 0);
        return OUTCOME_UNDONE;
    }
    draft_commit(draft);
    return outcome;
}

static enum outcome try_for_room(struct improver *improver)
{
    struct draft *draft = improver->draft;
    struct repack move = {.cost_limit = INT64_MAX};
    choose_for_class(draft, improver->waiting.at[rng_below(&draft->rng, improver->waiting.len)],
                     &move);
    for (uint32_t more = rng_below(&draft->rng, 4); more > 0; more--)
        PUSH(&draft->scratch, move.waiting,
             improver->waiting.at[rng_below(&draft->rng, improver->waiting.len)]);
    return try_move(draft, &move);
}

static enum outcome try_for_cost(struct improver *improver)
{
    struct draft *draft = improver->draft;
    /* Moving to a pool of more weight may cost more. */
    struct repack move = {.cost_limit =
                              draft->score.fallback > 0.5 ? INT64_MAX : draft->score.cost};
    node_set_add(&move.emptied, draw_launched(draft, 1 + (int)rng_below(&draft->rng, 4)));
    if (!move.emptied.len)
        return OUTCOME_UNDONE;
    choose_companions(draft, improver->hosts, &move);
    return try_move(draft, &move);
}

static void find_more_room(struct improver *improver, id_vec classes, const struct budget *budget)
{
    struct draft *draft = improver->draft;
    const uint64_t limit = draft->work + budget->rationing;
    for (uint32_t idle = 0; improver->waiting.len && idle < budget->patience && draft->work < limit;
         idle++) {
        const enum outcome outcome = try_for_room(improver);
        arena_reset(&draft->scratch);
        if (outcome != OUTCOME_UNDONE)
            take_stock(improver, classes);
        if (outcome == OUTCOME_MORE_PLACED)
            idle = 0;
    }
}

static size_t count_launched(const struct draft *draft)
{
    size_t count = 0;
    for (uint32_t node = draft->problem->sites.existing; node < draft->occupancy.nodes.len; node++)
        count += draft_node(draft, node)->open;
    return count;
}

static void cut_cost(struct improver *improver, const struct budget *budget)
{
    struct draft *draft = improver->draft;
    const uint64_t start = draft->work, launched = count_launched(draft);
    const uint64_t patience = launched ? budget->patience * (1 + launched / 8) : 0;
    for (uint64_t idle = 0, tries = 0; idle < patience && draft->work - start < budget->improvement;
         idle++, tries++) {
        if (try_for_cost(improver) >= OUTCOME_CHEAPER)
            idle = 0;
        arena_reset(&draft->scratch);
        draft->work += 10;
        if (tries % 256 == 0)
            progress_report(draft->problem->policy->progress, "searching for a cheaper plan",
                            (double)(draft->work - start) / (double)budget->improvement);
    }
}

void improve(struct draft *draft, id_vec classes, const struct budget *budget)
{
    struct improver improver = {.draft = draft};
    take_stock(&improver, classes);
    find_more_room(&improver, classes, budget);
    cut_cost(&improver, budget);
}
