#include "controller/disruption/eviction_check.h"

#include "controller/disruption/availability.h"
#include "controller/disruption/deadlines.h"
#include "controller/disruption/gang_moves.h"
#include "controller/disruption/moves.h"
#include "controller/disruption/sources.h"
#include "controller/scheduling/round.h"
#include "controller/snapshot/snapshot.h"
#include "model/disruption/protection.h"
#include "planner/prebind.h"

enum {
    MOST_EVICTIONS_IN_FLIGHT = 32
};

/* In seconds. */
#define HELD_MOVE_INTERVAL 5.0
#define QUIET_CHECK_INTERVAL 1.0
#define STEERING_LOOK_INTERVAL 0.05

struct candidate {
    struct drain *drain;
    struct move *move;
};

struct drain_check {
    struct drainer *drainer;
    struct state *state;
    struct snapshot snapshot;
    prebind_vec placements;
    VEC(struct candidate) candidates; /* by placement */
    TABLE(uint32_t)
    on_the_move; /* by owner: pods that are evicted, and whose successors are not Ready */
    VEC(struct candidate) due;
    bool any_foreign_is_due;
    VEC(size_t) unsteered; /* placements that wait only for steering */
    struct move **move_of; /* by pod */
    bool *is_held;         /* by pod */
};

static uint32_t *on_the_move(struct drain_check *check, const struct pod *pod)
{
    const struct object_key owner = {pod->key.namespace, pod->owner_name};
    if (TABLE_ROW(check->on_the_move, owner) == NONE)
        TABLE_PUT(&check->drainer->runtime->scratch, check->on_the_move, owner, 0);
    return &check->on_the_move.at[TABLE_ROW(check->on_the_move, owner)];
}

static void count_on_the_move(struct drain_check *check)
{
    EACH_IN (const struct drain, drain, check->state->drains)
        EACH (move, drain->moves)
            if (move_is_under_way(check->state, move))
                ++*on_the_move(check, &move->pod);
    EACH_IN (const struct pod_info, successor, check->state->unready_successors)
        *on_the_move(check, successor->pod) += successor->node != NULL;
}

/* It is not worth asking about again until one of its owner's other pods has arrived. */
static void hold_up(struct drain_check *check, struct move *move)
{
    move->held_behind = *on_the_move(check, &move->pod);
    move->held_until = check->drainer->runtime->now + HELD_MOVE_INTERVAL;
}

static bool is_held_up(struct drain_check *check, const struct move *move)
{
    return move->held_behind && check->drainer->runtime->now < move->held_until &&
           *on_the_move(check, &move->pod) >= move->held_behind;
}

static void add_placement(struct drain_check *check, struct drain *drain, struct move *move,
                          bool under_way)
{
    struct snapshot *snapshot = &check->snapshot;
    const uint32_t predecessor = snapshot_pod_row(snapshot, move_predecessor(check->state, move));
    struct node_info *target;
    if (target_state(check->state, move->target, &target) != TARGET_READY ||
        snapshot_node_row(snapshot, target) == NONE) {
        move->needs_target |=
            !under_way && target_state(check->state, move->target, &target) == TARGET_GONE;
        return;
    }
    /* A pod is not evicted for a node that is unwell, though a pending one might be bound there. */
    if (!under_way && (predecessor == NONE || target->cached->node.disruption.unready ||
                       target->cached->node.disruption.leaving || target->draining.is_to_go ||
                       node_is_interrupted(target))) {
        move->needs_target = predecessor != NONE;
        return;
    }
    const struct prebind_placement placement = {
        .pod = snapshot_add_pending(snapshot, &move->pod, 0),
        .node = snapshot_node_row(snapshot, target),
        .predecessor = under_way || move->surges ? NONE : predecessor,
        .under_way = under_way,
        .is_with_gang = move->is_with_gang,
        .is_foreign = !move->is_ours && !drain->is_urgent,
        .from = snapshot_node_row(snapshot,
                                  source_node(check->state, &drain->sources.at[move->source]))};
    /* The plan has chosen the gang's new domain, which its running pods would contradict. */
    if (move->is_with_gang) {
        snapshot->cluster.pods.at[placement.pod].gang_name = SYM_EMPTY;
        snapshot->cluster.pods.at[placement.pod].membership = NULL;
    }
    PUSH(&snapshot->cluster.arena, check->placements, placement);
    PUSH(&snapshot->cluster.arena, check->candidates, (struct candidate){drain, move});
}

static void add_reserved_room(struct drain_check *check, const struct pod *pod, const char *target)
{
    struct snapshot *snapshot = &check->snapshot;
    struct node_info *node;
    target_state(check->state, target, &node);
    if (snapshot_node_row(snapshot, node) == NONE)
        return;
    const struct prebind_placement placement = {.pod = snapshot_add_pending(snapshot, pod, 0),
                                                .node = snapshot_node_row(snapshot, node),
                                                .predecessor = NONE,
                                                .is_reserved = true};
    PUSH(&snapshot->cluster.arena, check->placements, placement);
}

/* All that is not among the candidates. It comes after them. */
static void add_all_reserved_room(struct drain_check *check)
{
    struct interner listed = {.arena = &check->snapshot.cluster.arena};
    EACH (candidate, check->candidates)
        intern(&listed, &candidate->move->serial, sizeof candidate->move->serial);
    EACH_IN (const struct drain, drain, check->state->drains)
        EACH (move, drain->moves)
            if (move->stage == MOVE_PLANNED &&
                interner_find(&listed, &move->serial, sizeof move->serial) == NONE)
                add_reserved_room(check, &move->pod, move->target);
    EACH_IN (const struct pod_info, pod, check->state->pods_in[POD_RESERVED])
        if (!pod->progress.is_successor)
            add_reserved_room(check, pod->pod, pod->reservation.target);
}

/* Steering takes time, so it is not spent on a pod whose eviction would be refused. */
static bool budget_has_room(struct drain_check *check, const struct move *move)
{
    const struct cache *cache = check->state->cache;
    const struct object *object = cache_find(cache, KIND_BUDGET, move->budget);
    const struct pod_info *pod = move_predecessor(check->state, move);
    if (!object || move->surges || !pod || !pod->cached->is_ready)
        return true;
    const struct object_key key = {known_symbol(cache->cluster, object->namespace),
                                   known_symbol(cache->cluster, object->name)};
    const struct disruption_budget *budget = TABLE_GET(cache->cluster->budgets, key);
    return !budget || !budget->has_status || budget->allowed > 0;
}

static bool gives_up_pods(const struct drain *drain, const char *node)
{
    EACH (source, drain->sources)
        if (!source->is_removed && source->stage != SOURCE_DONE && strcmp(source->name, node) == 0)
            return true;
    return false;
}

static bool may_begin(const struct drain *drain, const struct move *move)
{
    const struct source *source = &drain->sources.at[move->source];
    if (move->stage != MOVE_PLANNED || !*move->target)
        return false;
    return source->stage == SOURCE_DRAINING ||
           (source->moves_early && !move->awaits_cordon && !move->is_with_gang);
}

/* Where pods both leave and arrive, an arrival out of turn could take the room that an earlier one
 * needs in order to make way for another. */
static void find_due_moves(struct drain_check *check, struct drain *drain)
{
    struct runtime *runtime = check->drainer->runtime;
    struct interner targets = {.arena = &runtime->scratch};
    const struct steering *steering = &check->drainer->steering;
    EACH (move, drain->moves) {
        uint32_t id;
        if (!may_begin(drain, move))
            continue;
        const bool is_first = intern_new(&targets, move->target, strlen(move->target), &id);
        const bool is_steered = !move->is_ours && !drain->is_urgent;
        if (runtime->now < move->retry_at || (!is_first && gives_up_pods(drain, move->target)))
            continue;
        const kind_set stale = runtime->watches.stale & kinds_needed_for(&move->pod);
        if (stale)
            drain_waits(drain, runtime->options->drain_timeout,
                        watches_describe(&runtime->watches, stale, &runtime->scratch));
        else if (is_steered && !budget_has_room(check, move))
            drain_waits(
                drain, runtime->options->drain_timeout,
                arena_format(&runtime->scratch,
                             "pod %s cannot be evicted, as its disruption budget %s allows none",
                             move->key, move->budget));
        else if (is_steered && !steering_is_settled(steering))
            check->drainer->idle_until =
                MIN(check->drainer->idle_until,
                    MAX(steering->settled_at, runtime->now + STEERING_LOOK_INTERVAL));
        else if (is_held_up(check, move))
            drain_waits(
                drain, runtime->options->drain_timeout,
                move->refusals
                    ? move->refusal
                    : arena_format(
                          &runtime->scratch,
                          "pod %s waits for the replicas that were moved before it to be Ready",
                          move->key));
        else
            PUSH(&runtime->scratch, check->due, (struct candidate){drain, move});
    }
}

static void fill_snapshot(struct drain_check *check)
{
    struct snapshot *snapshot = &check->snapshot;
    const struct chain *drains = &check->state->drains;
    snapshot_begin(snapshot, check->state, 0);
    EACH_IN (const struct drain, drain, *drains) {
        for (size_t i = 0; drain->is_started && i < drain->sources.len; i++) {
            const struct node_info *node = source_node(check->state, &drain->sources.at[i]);
            if (node && drain->sources.at[i].stage != SOURCE_DONE)
                snapshot_add_pods_of(snapshot, node);
        }
    }
    EACH_IN (struct drain, drain, *drains)
        EACH (move, drain->moves)
            if (check->due.len && move_is_under_way(check->state, move))
                add_placement(check, drain, move, true);
    EACH (due, check->due)
        add_placement(check, due->drain, due->move, false);
    EACH (placement, check->placements)
        check->any_foreign_is_due |= placement->is_foreign && !placement->under_way;
    if (check->any_foreign_is_due)
        add_all_reserved_room(check);
    snapshot_finish(snapshot);
    check->move_of = NEW_ARRAY(&snapshot->cluster.arena, struct move *, snapshot->rows.len);
    check->is_held = NEW_ARRAY(&snapshot->cluster.arena, bool, snapshot->rows.len);
    EACH_IN (const struct drain, drain, *drains) {
        for (size_t i = 0; drain->is_started && i < drain->moves.len; i++) {
            const uint32_t row =
                snapshot_pod_row(snapshot, move_predecessor(check->state, &drain->moves.at[i]));
            if (row != NONE)
                check->move_of[row] = &drain->moves.at[i];
        }
    }
}

/* Other holds are about when to begin or what is saved, or are the drain's own doing. */
static bool calls_off(const struct drain_check *check, const struct drain *drain,
                      const struct source *source, const struct hold *hold)
{
    const struct move *move = hold->pod == NONE ? NULL : check->move_of[hold->pod];
    switch (hold->reason) {
    case HOLD_NO_CONSOLIDATION:
    case HOLD_LEAVING:
    case HOLD_EMPTIED:
    case HOLD_NOMINATED:
    case HOLD_WARM:
    case HOLD_POOL_BUDGET:
    case HOLD_DRAIN_BACKOFF:
    case HOLD_JUST_LAUNCHED:
    case HOLD_UNMANAGED:
    case HOLD_JUST_MOVED:
    case HOLD_UNPRICED:
    case HOLD_RESERVED:
    case HOLD_ONLY_REPLICA: /* availability.h sees to it */
    case HOLD_SYSTEM_POD:   /* it turns on budgets, which the Eviction API sees to from here on */
        return false;
    case HOLD_WHEN_EMPTY:
    case HOLD_NEVER_CONSOLIDATE:
        return source->reason != DISRUPT_DRIFTED;
    default:
        /* An interrupted node takes its pods with it in any case. */
        if ((hold->reason == HOLD_GANG || hold->reason == HOLD_KUEUE_TOPOLOGY) &&
            (drain->is_urgent || (move && move->is_with_gang)))
            return false;
        if (hold->reason == HOLD_OWNER && move && move->budget)
            return false;
        return hold->pod == NONE || (move ? move->stage == MOVE_PLANNED : source->is_removed);
    }
}

static void check_source(struct drain_check *check, struct drain *drain, uint32_t index,
                         const struct protection *protection)
{
    const struct source *source = &drain->sources.at[index];
    const struct node_info *node =
        source->stage == SOURCE_DONE ? NULL : source_node(check->state, source);
    struct cluster *cluster = &check->snapshot.cluster;
    const uint32_t row = snapshot_node_row(&check->snapshot, node);
    if (!node || row == NONE)
        return;
    const struct node_protection *verdict = &protection->nodes[row];
    EACH (hold, verdict->holds) {
        if (!calls_off(check, drain, source, hold) ||
            (node->is_past_deadline && hold_ends_at_deadline(hold)) ||
            (drain->evicts_squatters && !source->is_removed && hold->pod == NONE &&
             hold->reason != HOLD_NODE_DO_NOT_DISRUPT))
            continue;
        if (hold->pod != NONE)
            check->is_held[hold->pod] = true;
        if (drain->is_urgent)
            drain_waits(drain, check->state->options->drain_timeout,
                        "some of its pods may not be evicted");
        else
            drain_call_off(
                drain, index, "%s: %s", source->name,
                hold_describe(&cluster->arena, cluster, &cluster->nodes.at[row], hold).message);
    }
    for (size_t i = 0; source->is_removed && !drain->is_urgent && i < verdict->pods.len; i++) {
        const struct pod *pod = &cluster->pods.at[verdict->pods.at[i]];
        drain->needs_review |=
            !check->move_of[verdict->pods.at[i]] && !pod_is_node_agent(pod) && !pod->terminating;
    }
}

/* The first of a gang's pods is evicted only in a turn in which all of them can be. */
static bool rest_of_gang_can_go(struct drain_check *check, size_t index)
{
    const struct candidate candidate = check->candidates.at[index];
    const struct cluster *cluster = &check->snapshot.cluster;
    const struct gang_progress progress = gang_progress_of(
        check->state, candidate.drain, candidate.move, check->drainer->runtime->unix_now);
    const uint32_t gang = cluster->pods.at[check->placements.at[index].predecessor].gang;
    int32_t ready = 0;
    if (progress.begun)
        return true;
    if (gang == NONE || cluster->gangs.at[gang].running != progress.planned) {
        drain_call_off(candidate.drain, NONE, "the gang of pod %s would not move whole",
                       candidate.move->key);
        return false;
    }
    for (size_t i = 0; i < check->candidates.len; i++)
        ready += are_of_one_gang(candidate.move, check->candidates.at[i].move) &&
                 check->placements.at[i].verdict == PREBIND_PASSED &&
                 !check->placements.at[i].under_way &&
                 !check->is_held[check->placements.at[i].predecessor];
    if (ready < progress.planned)
        drain_waits(candidate.drain, check->state->options->drain_timeout,
                    "the rest of a gang cannot be evicted yet");
    return ready == progress.planned;
}

/* Of a move whose successor would be admitted. */
static bool may_evict(struct drain_check *check, const struct policy *policy,
                      struct availability *availability, size_t index)
{
    const struct candidate candidate = check->candidates.at[index];
    const uint32_t predecessor = check->placements.at[index].predecessor;
    if (candidate.drain->why_called_off || (predecessor != NONE && check->is_held[predecessor]))
        return false;
    if (candidate.move->is_with_gang)
        return rest_of_gang_can_go(check, index);
    const bool is_guarded = policy_keeps(policy, SAFEGUARD_ONLY_REPLICA) && predecessor != NONE &&
                            !candidate.move->budget && !candidate.drain->is_urgent;
    const char *why_not =
        is_guarded
            ? availability_why_not(availability, &check->snapshot.cluster.pods.at[predecessor],
                                   candidate.move)
            : NULL;
    if (!why_not)
        return true;
    /* With none of its replicas on the move, waiting may not help. */
    candidate.drain->needs_review |= !*on_the_move(check, &candidate.move->pod);
    hold_up(check, candidate.move);
    drain_waits(
        candidate.drain, check->state->options->drain_timeout,
        arena_format(&check->drainer->runtime->scratch, "pod %s %s", candidate.move->key, why_not));
    return false;
}

/* Aims at the node that most of the waiting pods are for. Where that is not enough, as for a pod
 * that tolerates the taints, one goes alone, and the drain is repaired if it lands badly. */
static void steer(struct drain_check *check)
{
    struct drainer *drainer = check->drainer;
    struct arena *arena = &drainer->runtime->scratch;
    const struct snapshot *snapshot = &check->snapshot;
    uint32_t *waiting = NEW_ARRAY(arena, uint32_t, snapshot->cluster.nodes.len);
    size_t first = check->unsteered.at[0];
    node_info_vec avoided = {0};
    EACH (index, check->unsteered)
        waiting[check->placements.at[*index].node]++;
    EACH (index, check->unsteered)
        if (waiting[check->placements.at[*index].node] > waiting[check->placements.at[first].node])
            first = *index;
    const uint32_t target = check->placements.at[first].node;
    EACH (index, check->unsteered)
        EACH (node, check->placements.at[*index].harmful)
            if (check->placements.at[*index].node == target)
                PUSH(arena, avoided,
                     node_find(check->state, snapshot_node_name(snapshot, *node), 0));
    const struct candidate alone = check->candidates.at[first];
    if (steering_aim(&drainer->steering,
                     node_find(check->state, snapshot_node_name(snapshot, target), 0), avoided))
        drainer->idle_until = drainer->runtime->now + STEERING_LOOK_INTERVAL;
    else if (alone.drain->sources.at[alone.move->source].moves_early)
        alone.move->awaits_cordon = true;
    else
        move_begin(drainer, alone.drain, alone.move);
}

/* Whether another of its owner's pods can go first, and so may make its own target legal. */
static bool has_sibling_to_go_first(const struct drain_check *check, const struct move *move)
{
    for (size_t i = 0; i < check->candidates.len; i++) {
        const enum prebind_verdict verdict = check->placements.at[i].verdict;
        const struct pod *other = &check->candidates.at[i].move->pod;
        if ((verdict == PREBIND_PASSED || verdict == PREBIND_AFTER_STEERING) &&
            other->owner_name == move->pod.owner_name &&
            other->key.namespace == move->pod.key.namespace)
            return true;
    }
    return false;
}

static void evict_those_that_pass(struct drain_check *check, const struct policy *policy)
{
    struct drainer *drainer = check->drainer;
    struct cluster *cluster = &check->snapshot.cluster;
    bool any_due = false;
    EACH (placement, check->placements)
        any_due |= !placement->under_way;
    if (!any_due)
        return;
    prebind_check_moves(cluster, policy, check->placements, &cluster->arena);
    struct availability availability = availability_of(cluster, check->state);
    for (size_t i = 0;
         i < check->candidates.len && drainer->evictions_in_flight < MOST_EVICTIONS_IN_FLIGHT;
         i++) {
        const struct prebind_placement *placement = &check->placements.at[i];
        const enum prebind_verdict verdict = placement->verdict;
        struct move *move = check->candidates.at[i].move;
        if (!placement->under_way) {
            move->needs_target = verdict == PREBIND_REFUSED ||
                                 (verdict == PREBIND_LATER && !*on_the_move(check, &move->pod) &&
                                  !has_sibling_to_go_first(check, move));
            if (verdict == PREBIND_LATER || move->refusals)
                hold_up(check, move);
            if ((verdict != PREBIND_PASSED && verdict != PREBIND_AFTER_STEERING) ||
                !may_evict(check, policy, &availability, i))
                continue;
            if (verdict == PREBIND_AFTER_STEERING) {
                drain_waits(check->candidates.at[i].drain, check->state->options->drain_timeout,
                            "its pods' scheduler cannot be steered to their room");
                PUSH(&cluster->arena, check->unsteered, i);
                continue;
            }
            move_begin(drainer, check->candidates.at[i].drain, move);
            ++*on_the_move(check, &move->pod);
        }
        availability_add_move(&availability, &cluster->pods.at[placement->pod], move);
    }
    if (check->unsteered.len && !any_foreign_move_is_under_way(check->state))
        steer(check);
}

/* A step that cannot be undone comes straight after a check. Otherwise one now and then is enough.
 */
static bool needs_check(const struct drain_check *check)
{
    const struct drainer *drainer = check->drainer;
    bool any_is_started = false;
    EACH_IN (const struct drain, drain, check->state->drains) {
        if (drain->is_started && (!drain->is_checked || drain->is_urgent))
            return true;
        any_is_started |= drain->is_started;
        EACH (source, drain->sources)
            if (source_can_finish(drainer->runtime, source))
                return true;
    }
    return any_is_started &&
           (check->due.len || drainer->runtime->now >= drainer->checked_at + QUIET_CHECK_INTERVAL);
}

uint64_t check_drains(struct drainer *drainer)
{
    struct drain_check check = {.drainer = drainer, .state = &drainer->runtime->state};
    struct cluster *cluster = &check.snapshot.cluster;
    const struct policy policy = round_policy(drainer->runtime);
    struct error err;
    count_on_the_move(&check);
    EACH_IN (struct drain, drain, check.state->drains)
        if (drain->is_started && !drain->why_called_off)
            find_due_moves(&check, drain);
    if (!needs_check(&check))
        return 0;
    drainer->checked_at = drainer->runtime->now;
    fill_snapshot(&check);
    const bool ok = snapshot_resolve(&check.snapshot, &err);
    const struct protection protection =
        ok ? protection_assess(&cluster->arena, cluster, &policy) : (struct protection){0};
    EACH_IN (struct drain, drain, check.state->drains) {
        if (!ok)
            drain_call_off(drain, NONE, "%s", err.message);
        for (uint32_t i = 0; ok && drain->is_started && i < drain->sources.len; i++)
            check_source(&check, drain, i, &protection);
        drain->is_checked = drain->is_started;
    }
    if (ok)
        evict_those_that_pass(&check, &policy);
    const uint64_t work = snapshot_work(&check.snapshot);
    snapshot_free(&check.snapshot);
    return work;
}
