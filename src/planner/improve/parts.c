#include "planner/improve/parts.h"

#include "planner/solution/judge.h"

enum {
    MOST_PARTS = 8,
    LEAST_NODES = 128,   /* in a part; fewer leave its moves too little choice */
    LARGEST_GROUP = 200, /* that is dealt to one part whole */
    WORK_TRY = 10,
};

struct part {
    struct arena arena;
    struct search search;
    struct solution solution;
    struct partition partition;
    uint64_t seed;
    uint64_t tries;
};

struct dealing {
    const struct search *whole;
    move_maker try_move;
    uint64_t work;          /* for each part */
    const uint8_t *part_of; /* by node */
    struct part *parts;
};

static bool try_once(struct search *search, move_maker try_move)
{
    const bool has_gained = try_move(search);
    arena_reset(&search->solution->scratch);
    search->solution->work += WORK_TRY;
    return has_gained;
}

/* A power of two, which the usual numbers of cores divide. */
static size_t count_parts(const struct search *search)
{
    const struct occupancy *occupancy = &search->solution->occupancy;
    const size_t nodes = occupancy->problem->sites.existing + search->solution->score.launches;
    size_t parts = 1;
    if (search->consolidating && search->groups.single)
        return 1;
    while (parts < MOST_PARTS && 2 * parts * LEAST_NODES <= nodes)
        parts *= 2;
    return parts;
}

/* Nodes that are likely to meet in a move draw one lot: those of a group, or of a small pool. */
static uint64_t lot_of(const struct search *search, const uint32_t *pool_sizes, uint32_t node)
{
    const uint32_t group = search->groups.single ? NONE : group_of(&search->groups, node);
    if (group != NONE && search->groups.members.at[group].len > LARGEST_GROUP)
        return node;
    const uint32_t pool = solution_pool(
        search->solution, group == NONE ? node : search->groups.members.at[group].at[0]);
    if (pool != NONE && pool_sizes[pool] < LEAST_NODES)
        return UINT64_C(1) << 32 | pool;
    return group == NONE ? node : UINT64_C(2) << 32 | group;
}

static const uint8_t *deal(struct search *search, size_t parts, struct arena *arena)
{
    struct solution *solution = search->solution;
    const size_t nodes = solution->occupancy.nodes.len;
    uint8_t *part_of = NEW_ARRAY(arena, uint8_t, nodes);
    uint32_t *pool_sizes = NEW_ARRAY(arena, uint32_t, solution->problem->cluster->pools.len);
    const uint64_t salt = rng_next(&solution->rng);
    EACH_BIT (node, solution->occupancy.open, nodes)
        if (solution_pool(solution, node) != NONE)
            pool_sizes[solution_pool(solution, node)]++;
    for (uint32_t node = 0; node < nodes; node++)
        part_of[node] =
            (uint8_t)rng_below(&(struct rng){salt + lot_of(search, pool_sizes, node)}, parts);
    return part_of;
}

static void set_up(const struct dealing *dealing, size_t index)
{
    const struct search *whole = dealing->whole;
    struct part *part = &dealing->parts[index];
    struct solution *solution = &part->solution;
    solution_fork(solution, whole->solution, part->seed);
    partition_init(&part->partition, &part->arena, solution);
    part->search = *whole;
    part->search.solution = solution;
    part->search.partition = &part->partition;
    part->search.groups = groups_fork(&whole->groups, &part->arena);
    part->search.hosts = (id_vec){0};
    VEC_RESERVE(&part->arena, part->partition.is_own, 2 * solution->occupancy.nodes.len);
    for (uint32_t node = 0; node < solution->occupancy.nodes.len; node++) {
        const bool is_launched = node_is_launched(&solution->occupancy, node);
        if (dealing->part_of[node] != index ||
            (is_launched && !solution_node(solution, node)->open))
            continue;
        partition_add(&part->partition, solution, node);
        if (!is_launched && solution->notes.at[node].arrivals)
            PUSH(&part->arena, part->search.hosts, node);
    }
}

static void search_part(void *context, size_t index)
{
    const struct dealing *dealing = context;
    struct part *part = &dealing->parts[index];
    set_up(dealing, index);
    for (; solution_has_time(&part->solution, dealing->work); part->tries++)
        try_once(&part->search, dealing->try_move);
    solution_free(&part->solution);
}

/* Brings one part's moves into the whole. */
struct merger {
    struct search *whole;
    size_t dealt;     /* how many nodes the whole had when it was forked */
    bool *is_changed; /* by one of those: a move that was brought in has touched it */
    /* By node of the part: the whole's that is in the same state. NONE if an earlier part has
     * changed it, or once a move that changed it is dropped. */
    uint32_t *twins;
};

static bool redo_change(const struct merger *merger, struct change change, bool is_claimed)
{
    struct solution *solution = merger->whole->solution;
    if (is_claimed)
        return (merger->twins[change.node] = solution_launch(solution, change.subject)) != NONE;
    const uint32_t node = merger->twins[change.node];
    if (node == NONE)
        return false;
    if (change.kind == CHANGE_CLOSE)
        solution_close(solution, node);
    else if (change.kind == CHANGE_OPEN && node_is_launched(&solution->occupancy, node))
        return solution_open(solution, node, change.subject);
    else if (change.kind == CHANGE_OPEN)
        solution_reopen(solution, node);
    else if (change.count < 0)
        solution_lift(solution, change.subject, node, -change.count);
    for (int32_t left = change.count; left > 0; left--)
        if (solution->loose[change.subject] <= 0 || !solution_place(solution, change.subject, node))
            return false;
    return true;
}

static bool redo_move(const struct merger *merger, const struct kept_move *move)
{
    struct solution *solution = merger->whole->solution;
    const struct score before = solution->score;
    bool is_claimed = false;
    solution->occupancy.strictness = CHECK_AHEAD;
    EACH (change, move->changes) {
        if (change->kind != CHANGE_CLAIM && !redo_change(merger, *change, is_claimed))
            return false;
        is_claimed = change->kind == CHANGE_CLAIM;
    }
    const int gain = placement_gain(solution, 0);
    /* What other parts have done may have changed what its preferences are worth. */
    const bool is_as_good = solution->score.unmet - before.unmet <= move->more_unmet &&
                            solution->score.cost - before.cost <= move->more_cost;
    return (gain > 0 || (gain == 0 && is_as_good && !move->places_more)) &&
           search_commit(merger->whole, before);
}

static void merge(const struct merger *merger, const struct partition *partition,
                  struct search_round *search_round)
{
    struct solution *solution = merger->whole->solution;
    EACH (move, partition->kept) {
        const bool is_made = redo_move(merger, move);
        solution_undo(solution, 0);
        arena_reset(&solution->scratch);
        search_round->has_gained |= is_made && (move->places_more || move->more_cost < 0);
        EACH (change, move->changes) {
            uint32_t *twin = &merger->twins[change->node];
            if (!is_made)
                *twin = NONE;
            else if (*twin < merger->dealt)
                merger->is_changed[*twin] = true;
        }
    }
}

static struct search_round merge_all(struct search *search, const struct part *parts, size_t count,
                                     struct arena *arena)
{
    const size_t nodes = search->solution->occupancy.nodes.len;
    struct search_round search_round = {0};
    size_t most_nodes = nodes;
    for (size_t i = 0; i < count; i++)
        most_nodes = MAX(most_nodes, parts[i].partition.is_own.len);
    const struct merger merger = {search, nodes, NEW_ARRAY(arena, bool, nodes),
                                  NEW_ARRAY(arena, uint32_t, most_nodes)};
    for (size_t i = 0; i < count; i++) {
        for (uint32_t node = 0; node < most_nodes; node++)
            merger.twins[node] = node < nodes && !merger.is_changed[node] ? node : NONE;
        merge(&merger, &parts[i].partition, &search_round);
        search_round.tries += parts[i].tries;
    }
    return search_round;
}

struct search_round search_for_a_while(struct search *search, move_maker try_move, uint64_t work)
{
    const size_t count = count_parts(search);
    if (count == 1)
        return (struct search_round){1, try_once(search, try_move)};
    struct arena arena = {0};
    struct dealing dealing = {search, try_move, work / count + 1, deal(search, count, &arena),
                              NEW_ARRAY(&arena, struct part, count)};
    for (size_t i = 0; i < count; i++)
        dealing.parts[i].seed = rng_next(&search->solution->rng);
    thread_pool_run(search->thread_pool, count, search_part, &dealing);
    const struct search_round search_round = merge_all(search, dealing.parts, count, &arena);
    for (size_t i = 0; i < count; i++) {
        search->solution->work += dealing.parts[i].solution.work;
        arena_free(&dealing.parts[i].arena);
    }
    arena_free(&arena);
    return search_round;
}
