#include "planner/sequence/actions.h"

#include "base/forest.h"

struct splitter {
    struct solution *replay;
    struct arena *arena;
    uint32_t *parent; /* union-find over nodes, and after them counters */
    bool *is_source;  /* by node: it gives up pods, or is removed */
    bool *is_tied;    /* by node: it belongs to some consolidation */
    uint32_t *site;   /* by node */
};

/* Moves that shift pods between the domains of one counter can make each other illegal. */
static void tie_by_topology(const struct splitter *splitter, const struct operation *move)
{
    const struct solution *replay = splitter->replay;
    EACH (id, solution_class(replay, move->subject)->feeds) {
        const struct topology_counter *counter = &replay->problem->counters.at[*id];
        if (counter_spans_nodes(counter) &&
            counter->domains[move->from] != counter->domains[splitter->site[move->node]])
            forest_join(splitter->parent, (uint32_t)replay->occupancy.nodes.len + *id, move->from);
    }
}

/* Room that was free all along serves any number of actions, so it ties none together. */
static void find_ties(struct splitter *splitter, operation_vec operations)
{
    const struct occupancy *occupancy = &splitter->replay->occupancy;
    const size_t nodes = occupancy->nodes.len, ids = nodes + occupancy->problem->counters.len;
    splitter->parent = NEW_ARRAY(splitter->arena, uint32_t, ids);
    splitter->is_source = NEW_ARRAY(splitter->arena, bool, nodes);
    splitter->is_tied = NEW_ARRAY(splitter->arena, bool, nodes);
    splitter->site = NEW_ARRAY(splitter->arena, uint32_t, nodes);
    for (uint32_t id = 0; id < ids; id++)
        splitter->parent[id] = id;
    for (uint32_t node = 0; node < nodes; node++)
        splitter->site[node] = node;
    EACH (operation, operations) {
        const uint32_t source = operation->op == OPERATION_MOVE ? operation->from : operation->node;
        if (operation->op == OPERATION_LAUNCH)
            splitter->site[operation->node] = operation->subject;
        if (operation->op == OPERATION_MOVE || operation->op == OPERATION_REMOVE)
            splitter->is_source[source] = splitter->is_tied[source] = true;
    }
    EACH (operation, operations) {
        if (operation->op != OPERATION_MOVE)
            continue;
        tie_by_topology(splitter, operation);
        if (node_is_launched(occupancy, operation->node) || splitter->is_source[operation->node]) {
            splitter->is_tied[operation->node] = true;
            forest_join(splitter->parent, operation->node, operation->from);
        }
    }
}

/* The first batch gets the operations that serve only pending pods. */
static batch_vec sort_into_batches(const struct splitter *splitter, operation_vec operations)
{
    struct interner roots = {.arena = splitter->arena};
    batch_vec batches = {0};
    PUSH(splitter->arena, batches, (struct batch){0});
    EACH (operation, operations) {
        const uint32_t node = operation->op == OPERATION_MOVE ? operation->from : operation->node,
                       root = forest_root(splitter->parent, node);
        const size_t index = splitter->is_tied[node] ? 1 + intern(&roots, &root, sizeof root) : 0;
        while (batches.len <= index)
            PUSH(splitter->arena, batches, (struct batch){0});
        PUSH(splitter->arena, batches.at[index].operations, *operation);
    }
    return batches;
}

/* All of the operations, or none. */
static bool perform_all(struct solution *replay, operation_vec operations)
{
    const size_t mark = solution_mark(replay);
    EACH (operation, operations) {
        if (!operation_perform(replay, operation)) {
            solution_undo(replay, mark);
            return false;
        }
    }
    return true;
}

/* Tries the batch alone. One that places a pod or replaces a stale node is wanted at any price. */
static bool appraise(struct solution *replay, struct batch *batch)
{
    const size_t mark = solution_mark(replay);
    const struct score before = replay->score;
    batch->dependent = !perform_all(replay, batch->operations);
    batch->gain = before.cost - replay->score.cost;
    bool wanted = batch->dependent || batch->gain > 0 || replay->score.stale < before.stale;
    EACH (operation, batch->operations)
        wanted |= operation->op == OPERATION_BIND;
    solution_undo(replay, mark);
    return wanted;
}

static int compare_batches(const void *left, const void *right)
{
    const struct batch *a = left, *b = right;
    if (a->dependent != b->dependent)
        return COMPARE(a->dependent, b->dependent);
    return a->gain != b->gain ? COMPARE(b->gain, a->gain)
                              : COMPARE(a->operations.at[0].node, b->operations.at[0].node);
}

/* Goes round the batches until none is left, or none can be done. */
static bool perform_in_turn(const struct splitter *splitter, batch_vec waiting, batch_vec *done)
{
    for (size_t before = SIZE_MAX; waiting.len && waiting.len < before;) {
        size_t kept = 0;
        before = waiting.len;
        EACH (batch, waiting) {
            if (perform_all(splitter->replay, batch->operations)) {
                PUSH(splitter->arena, *done, *batch);
            } else {
                batch->dependent = true;
                waiting.at[kept++] = *batch;
            }
        }
        waiting.len = kept;
    }
    return !waiting.len;
}

static bool split(struct splitter *splitter, operation_vec operations, bool keep_losers,
                  batch_vec *done)
{
    const batch_vec all = sort_into_batches(splitter, operations);
    struct batch first = {0}, last = {.dependent = true};
    batch_vec waiting = {0};
    EACH (operation, all.at[0].operations) {
        operation_vec *into =
            operation_perform(splitter->replay, operation) ? &first.operations : &last.operations;
        PUSH(splitter->arena, *into, *operation);
    }
    if (first.operations.len)
        PUSH(splitter->arena, *done, first);
    for (size_t i = 1; i < all.len; i++)
        if (appraise(splitter->replay, &all.at[i]) || keep_losers)
            PUSH(splitter->arena, waiting, all.at[i]);
    if (last.operations.len)
        PUSH(splitter->arena, waiting, last);
    SORT(waiting, compare_batches);
    return perform_in_turn(splitter, waiting, done);
}

batch_vec split_into_actions(struct solution *replay, operation_vec operations, struct arena *arena)
{
    struct splitter splitter = {.replay = replay, .arena = arena};
    batch_vec done = {0};
    if (!operations.len)
        return done;
    find_ties(&splitter, operations);
    for (int keep_losers = 0; keep_losers <= 1; keep_losers++) {
        if (split(&splitter, operations, keep_losers, &done))
            return done;
        solution_undo(replay, 0);
        done.len = 0;
    }
    /* The order that they came in is known to be legal. */
    if (perform_all(replay, operations))
        PUSH(arena, done, (struct batch){.operations = operations});
    return done;
}
