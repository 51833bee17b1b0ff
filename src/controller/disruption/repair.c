#include "controller/disruption/repair.h"

#include "controller/disruption/retarget.h"
#include "controller/snapshot/snapshot.h"
#include "model/disruption/protection.h"

#define REPAIR_INTERVAL 2.0

/* Besides half as many as were planned. With more, the action may no longer pay. */
enum {
    FEW_LATE_MOVES = 4
};

static bool has_sibling_on_the_move(const struct state *state, const struct move *move)
{
    EACH_IN (const struct drain, drain, state->drains)
        EACH (other, drain->moves)
            if (other->stage != MOVE_PLANNED && other->stage != MOVE_DONE &&
                other->pod.owner_name == move->pod.owner_name &&
                other->pod.key.namespace == move->pod.key.namespace)
                return true;
    return false;
}

static bool may_add_move(const struct drain *drain)
{
    return drain->late_moves < FEW_LATE_MOVES + (drain->moves.len - drain->late_moves) / 2;
}

/* Its workload may have been scaled since the plan, so that it is now the only replica. */
static void review_pod(struct drain *drain, uint32_t source, struct snapshot *snapshot,
                       const struct node_protection *verdict, uint32_t row)
{
    struct cluster *cluster = &snapshot->cluster;
    const struct pod *pod = &cluster->pods.at[row];
    const struct pod_info *info = snapshot_pod(snapshot, row);
    const char *node = drain->sources.at[source].name;
    struct move *move = info ? move_of_pod(snapshot->state, info->object->serial) : NULL;
    if (!info || pod_is_node_agent(pod) || pod->terminating ||
        (move ? move->stage != MOVE_PLANNED : !drain->sources.at[source].is_removed))
        return;
    /* That one will be back. */
    if (move && has_sibling_on_the_move(snapshot->state, move))
        return;
    /* A budget may be used up for the moment, and the Eviction API sees to that. */
    EACH (hold, verdict->holds)
        if (hold->pod == row && hold->reason != HOLD_DISRUPTION_BUDGET &&
            (!move || hold->reason == HOLD_ONLY_REPLICA))
            drain_call_off(
                drain, source, "%s: %s", node,
                hold_describe(&cluster->arena, cluster, &cluster->nodes.at[pod->node], hold)
                    .message);
    if (!move && !may_add_move(drain))
        drain_call_off(drain, source, "%s: pod %s has arrived since the plan was made", node,
                       info->object->key);
    if (!move && !drain->why_called_off && drain_add_move(drain, snapshot->state, info, "")) {
        move = &LAST(drain->moves);
        move->needs_target = true;
        drain->late_moves++;
    }
    if (move)
        move_describe(drain, move, cluster, pod);
}

static uint64_t review_pods(struct runtime *runtime, struct drain *drain)
{
    struct policy policy = runtime->options->policy;
    struct snapshot snapshot;
    struct error err;
    policy.now = runtime->unix_now;
    snapshot_begin(&snapshot, &runtime->state, WITH_ALL_PODS);
    snapshot_finish(&snapshot);
    if (snapshot_resolve(&snapshot, &err)) {
        const struct protection protection =
            protection_assess(&snapshot.cluster.arena, &snapshot.cluster, &policy);
        for (uint32_t i = 0; i < drain->sources.len; i++) {
            const struct source *source = &drain->sources.at[i];
            const uint32_t row =
                source->stage != SOURCE_DONE
                    ? snapshot_node_row(&snapshot, source_node(&runtime->state, source))
                    : NONE;
            for (size_t p = 0; row != NONE && p < protection.nodes[row].pods.len; p++)
                review_pod(drain, i, &snapshot, &protection.nodes[row],
                           protection.nodes[row].pods.at[p]);
        }
    } else {
        drain_call_off(drain, NONE, "%s", err.message);
    }
    drain->needs_review = false;
    const uint64_t work = snapshot_work(&snapshot);
    snapshot_free(&snapshot);
    return work;
}

static bool lacks_target(const struct state *state, const struct move *move)
{
    return move->needs_target && move->stage == MOVE_PLANNED && move_predecessor(state, move);
}

/* Two such pods could be given targets that are legal only together, and they move one at a time.
 */
static bool is_tied_to_any(const struct drain *drain, id_vec moves, const struct pod *pod)
{
    for (size_t i = 0; (pod->spec->spreads.len || pod->spec->affinity.len) && i < moves.len; i++) {
        const struct pod *other = &drain->moves.at[moves.at[i]].pod;
        if (other->owner_name == pod->owner_name && other->key.namespace == pod->key.namespace)
            return true;
    }
    return false;
}

uint64_t drain_repair(struct runtime *runtime, struct drain *drain)
{
    id_vec moves = {0};
    if (!drain->is_started || drain->is_urgent || drain->why_called_off ||
        runtime->now < drain->repair_after)
        return 0;
    uint64_t work = drain->needs_review ? review_pods(runtime, drain) : 0;
    EACH (move, drain->moves)
        if (move->is_with_gang && lacks_target(&runtime->state, move))
            drain_call_off(drain, NONE, "the gang of pod %s no longer fits where it was to go",
                           move->key);
    for (uint32_t i = 0; i < drain->moves.len && !drain->why_called_off; i++)
        if (lacks_target(&runtime->state, &drain->moves.at[i]) &&
            !is_tied_to_any(drain, moves, &drain->moves.at[i].pod))
            PUSH(&runtime->scratch, moves, i);
    work += moves.len ? retarget_moves(runtime, drain, moves) : 0;
    if (work)
        drain->repair_after = runtime->now + REPAIR_INTERVAL;
    return work;
}
