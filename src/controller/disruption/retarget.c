#include "controller/disruption/retarget.h"

#include "controller/forecast/charges.h"
#include "controller/machines/launch_request.h"
#include "controller/scheduling/round.h"
#include "controller/snapshot/snapshot.h"
#include "controller/state/launch_backoff.h"
#include "planner/planner.h"

/* Of an action's saving. */
#define MOST_LATE_LAUNCH_SHARE 0.5

/* A pod is not evicted for a node that is unwell, or that is giving up pods itself. */
static void close_unfit_targets(struct snapshot *snapshot)
{
    EACH_IN (const struct node_info, node, snapshot->state->nodes) {
        const uint32_t row = snapshot_node_row(snapshot, node);
        if (row != NONE && node_exists(node) && !machine_is_in_flight(node->machine) &&
            (node->draining.is_claimed || node->cached->node.disruption.unready ||
             snapshot->cluster.nodes.at[row].disruption.leaving))
            snapshot_close_node(snapshot, row);
    }
}

/* With its predecessor, so that the safeguards hold as they did for the plan. */
static void add_successor(struct snapshot *snapshot, const struct move *move)
{
    const struct pod_info *running = move_predecessor(snapshot->state, move);
    const uint32_t row = snapshot_add_pending(snapshot, &move->pod, 0),
                   home = snapshot_node_row(snapshot, running->node);
    snapshot_leave_out(snapshot, running);
    if (home == NONE)
        return;
    struct pod *successor = &snapshot->cluster.pods.at[row];
    successor->predecessor = arena_copy(&snapshot->cluster.arena, &move->pod, sizeof move->pod);
    successor->predecessor->node = home;
    successor->disruption.marks |= MARK_REPLACES_EVICTED;
}

/* Not at the first try, as a pod that is stopping may free the room. */
static bool may_launch(const struct runtime *runtime, const struct drain *drain, id_vec moves)
{
    bool has_tried = false;
    EACH (id, moves)
        has_tried |= drain->moves.at[*id].found_no_target;
    return has_tried && drain->saving > 0 && forecast_has_churn(&runtime->forecast) &&
           runtime->options->policy.replace && runtime->options->provider != PROVIDER_NONE;
}

static struct policy launch_policy(const struct runtime *runtime)
{
    struct policy policy = policy_for_churn(&runtime->forecast, runtime->options);
    policy_shorten(&policy);
    policy.now = runtime->unix_now;
    policy.consolidate = policy.preempt = false;
    policy.overlap_share = 0;
    return policy;
}

/* Returns whether the plan's launches have become the drain's last replacements. */
static bool add_launches(struct runtime *runtime, struct drain *drain,
                         const struct cluster *cluster, const struct plan *plan)
{
    money price = drain->late_launch_price;
    for (size_t n = plan->nodes_before; n < plan->nodes.len; n++) {
        const struct plan_node *node = &plan->nodes.at[n];
        if (launch_backoff_allows(&runtime->state, name_of(cluster, node->pool->name),
                                  REPLACEMENTS) == LAUNCH_NOTHING)
            return false;
        price += MAX(node->price, 1);
    }
    if ((double)price > MOST_LATE_LAUNCH_SHARE * (double)drain->saving)
        return false;
    drain->late_launch_price = price;
    for (size_t n = plan->nodes_before; n < plan->nodes.len; n++) {
        const struct planned_launch launch = {
            .cluster = cluster, .plan = plan, .node = &plan->nodes.at[n]};
        const struct launch_request request = launch_request_make(&drain->arena, runtime, &launch);
        PUSH(&drain->arena, drain->replacements, (struct replacement){request, false});
    }
    return true;
}

static void set_target(struct state *state, struct drain *drain, struct move *move,
                       const char *target, uint32_t replacement)
{
    move->target = str_chars(&drain->arena, str_of(target));
    move->replacement = replacement;
    move->needs_target = false;
    move->held_behind = 0;
    reservation_make(state, &move->reservation, target);
}

static void follow_plan(struct runtime *runtime, struct drain *drain, id_vec moves,
                        const struct snapshot *snapshot, const struct plan *plan)
{
    const size_t first_launch = drain->replacements.len;
    const bool launches = add_launches(runtime, drain, &snapshot->cluster, plan);
    EACH (step, plan->steps) {
        if (step->op != STEP_BIND || step->pod >= moves.len)
            continue;
        struct move *move = &drain->moves.at[moves.at[step->pod]];
        if (step->node < plan->nodes_before) {
            set_target(&runtime->state, drain, move, snapshot_node_name(snapshot, step->node),
                       NONE);
        } else if (launches) {
            const uint32_t index = (uint32_t)(first_launch + step->node - plan->nodes_before);
            set_target(&runtime->state, drain, move, drain->replacements.at[index].request.name,
                       index);
        }
    }
}

uint64_t retarget_moves(struct runtime *runtime, struct drain *drain, id_vec moves)
{
    struct state *state = &runtime->state;
    const bool launches = may_launch(runtime, drain, moves);
    const struct policy policy = launches ? launch_policy(runtime) : round_policy(runtime);
    struct snapshot snapshot;
    struct plan plan = {0};
    struct error err;
    EACH (id, moves)
        reservation_use(&drain->moves.at[*id].reservation);
    snapshot_begin(&snapshot, state,
                   WITH_RESERVATIONS | WITH_ROOM_TO_COME | WITH_ALL_PODS |
                       (launches ? WITH_LAUNCHES : 0));
    close_unfit_targets(&snapshot);
    EACH (id, moves)
        add_successor(&snapshot, &drain->moves.at[*id]);
    snapshot_finish(&snapshot);
    if (launches)
        snapshot_describe_demand(&snapshot, &runtime->forecast);
    if (snapshot_resolve(&snapshot, &err))
        make_plan(&snapshot.cluster, &policy, &snapshot.cluster.arena, &plan);
    follow_plan(runtime, drain, moves, &snapshot, &plan);
    /* The others keep the room that they had, which may yet do. */
    EACH (id, moves) {
        struct move *move = &drain->moves.at[*id];
        move->found_no_target = move->needs_target;
        if (move->needs_target && *move->target)
            reservation_make(state, &move->reservation, move->target);
    }
    const uint64_t work = snapshot_work(&snapshot) + plan.work;
    snapshot_free(&snapshot);
    return work;
}
