#include "controller/requests/room_search.h"

#include "controller/disruption/drainer.h"
#include "controller/forecast/charges.h"
#include "controller/machines/launch_request.h"
#include "controller/provisioning/launch_holds.h"
#include "controller/requests/upkeep.h"
#include "controller/state/launch_backoff.h"
#include "controller/state/ownership.h"
#include "model/workloads/requested_room.h"

static bool may_launch(const struct state *state, const struct booking *booking)
{
    return booking->is_ours && booking_request(state, booking)->class == PROVISIONING_ATOMIC;
}

/* For another scheduler's pods, only the pools that Stowage has taken over are its to buy in. */
static id_vec barred_pools(struct runtime *runtime, const struct booking *booking)
{
    struct launch_holds holds = launch_holds_find(runtime);
    id_vec pools = launch_hold_of(&holds, booking->models.at)->pools;
    if (!booking->names_us && !runtime->options->sole_autoscaler)
        EACH (pool, runtime->cache.cluster->pools)
            if (!pool_is_owned(&runtime->state, pool))
                ids_add(&runtime->scratch, &pools, pool->name);
    return pools;
}

static void close_draining_nodes(struct snapshot *snapshot)
{
    EACH_IN (const struct node_info, node, snapshot->state->nodes) {
        const uint32_t row = snapshot_node_row(snapshot, node);
        if (row != NONE && (node->draining.is_claimed || node_is_interrupted(node)))
            snapshot_close_node(snapshot, row);
    }
}

void room_search_start(struct room_search *search, struct booking *booking)
{
    struct runtime *runtime = search->runtime;
    struct state *state = &runtime->state;
    struct snapshot *snapshot = &search->search.snapshot;
    const bool is_whole = !booking_is_provisioned(booking), launches = may_launch(state, booking);
    const id_vec barred = launches ? barred_pools(runtime, booking) : (id_vec){0};
    struct policy policy = policy_for_churn(&runtime->forecast, runtime->options);
    policy.consolidate = policy.preempt = policy.proves_bound = false;
    policy.launch &= launches;
    policy.overlap_share = 0;
    search->serial = booking->serial;
    search->pods = (id_vec){0};
    booking_hide_room(state, booking, is_whole);
    snapshot_begin(snapshot, state,
                   WITH_RESERVATIONS | WITH_ALL_PODS |
                       (launches ? WITH_ROOM_TO_COME | WITH_LAUNCHES : 0));
    close_draining_nodes(snapshot);
    for (uint32_t i = 0; i < booking->pods.len; i++) {
        const struct booked_pod *pod = &booking->pods.at[i];
        if (is_whole ? pod->consumed_on != NULL : !booked_pod_lacks_room(pod))
            continue;
        const uint32_t row = snapshot_add_booked_pod(snapshot, pod);
        PUSH(&snapshot->cluster.arena, search->pods, i);
        if (barred.len)
            snapshot_bar_pools(snapshot, row, barred);
    }
    snapshot_finish(snapshot);
    booking_hide_room(state, booking, false);
    if (is_whole) {
        const sym gang = request_add_gang(&snapshot->cluster, booking_request(state, booking)->key,
                                          (int32_t)search->pods.len);
        for (size_t row = 0; row < search->pods.len; row++)
            snapshot->cluster.pods.at[row].gang_name = gang;
    }
    if (launches)
        snapshot_describe_demand(snapshot, &runtime->forecast);
    search_start(&search->search, runtime, policy);
}

static bool is_its_bind(const struct room_search *search, const struct step *step)
{
    return step->op == STEP_BIND && step->pod < search->pods.len;
}

/* No room can be kept on a node that another party has launched, until that is ready. */
static bool targets_are_there(const struct room_search *search)
{
    const struct plan *plan = &search->search.plan;
    const struct snapshot *snapshot = &search->search.snapshot;
    EACH (step, plan->steps) {
        struct node_info *node;
        if (!is_its_bind(search, step) || step->node >= plan->nodes_before)
            continue;
        const enum target_state target =
            target_state(&search->runtime->state, snapshot_node_name(snapshot, step->node), &node);
        if (target == TARGET_GONE ||
            (target == TARGET_READY && snapshot->cluster.nodes.at[step->node].startup.is_awaited &&
             !(node->machine && node->machine->is_ours)))
            return false;
    }
    return true;
}

/* Fills in the names of the new nodes. Returns false as soon as one cannot be launched. */
static bool launch_all(struct room_search *search, const struct booking *booking,
                       const char **targets)
{
    struct runtime *runtime = search->runtime;
    const struct plan *plan = &search->search.plan;
    EACH (step, plan->steps) {
        if (!is_its_bind(search, step) || targets[step->node])
            continue;
        const struct planned_launch planned = {&search->search.snapshot.cluster, plan,
                                               &plan->nodes.at[step->node],
                                               .bought_for = booking->workload};
        const struct launch_request request =
            launch_request_make(&runtime->scratch, runtime, &planned);
        if (!fleet_launch(search->fleet, &request,
                          arena_format(&runtime->scratch, "ProvisioningRequest %s", booking->key)))
            return false;
        targets[step->node] = request.name;
    }
    return true;
}

static const char *why_unplaced(struct room_search *search, const struct booking *booking,
                                const struct unplaced *unplaced)
{
    struct runtime *runtime = search->runtime;
    struct launch_holds holds = launch_holds_find(runtime);
    const char *hold = may_launch(&runtime->state, booking)
                           ? launch_hold_of(&holds, booking->models.at)->why
                           : NULL;
    /* The planner would blame the selector that stands for a hold. */
    return hold ? hold : unplaced->message;
}

enum room_outcome room_search_apply(struct room_search *search, struct booking *booking,
                                    const char **why)
{
    struct runtime *runtime = search->runtime;
    const struct plan *plan = &search->search.plan;
    const char **targets = NEW_ARRAY(&runtime->scratch, const char *, plan->nodes.len);
    EACH (unplaced, plan->unplaced)
        if (unplaced->pod < search->pods.len)
            *why = why_unplaced(search, booking, unplaced);
    if (*why && !booking_is_provisioned(booking))
        return ROOM_NOT_FOUND;
    /* A pod that has come since would have its room bought a second time. */
    EACH (index, search->pods)
        if (booking->pods.at[*index].consumed_on)
            return ROOM_UNDECIDED;
    for (size_t n = 0; n < plan->nodes_before; n++)
        targets[n] = plan->nodes.at[n].name;
    if (!targets_are_there(search))
        return ROOM_UNDECIDED;
    if (!launch_all(search, booking, targets)) {
        *why = "A NodePool is not Ready, or its limits no longer leave room.";
        return ROOM_NOT_FOUND;
    }
    EACH (step, plan->steps)
        if (is_its_bind(search, step))
            booking_reserve(&runtime->state, booking, &booking->pods.at[search->pods.at[step->pod]],
                            targets[step->node]);
    return *why ? ROOM_NOT_FOUND : ROOM_FOUND;
}

/* Another scheduler may be binding a pod to it, so it is cordoned and checked first. */
static void remove_node(struct runtime *runtime, const struct node_info *node)
{
    struct drain *drain = drain_new(runtime->now);
    drain_add_source(drain, &runtime->state, node->name);
    drain->sources.at[0].is_removed = true;
    drain_submit(runtime, drain);
}

size_t give_back_machines(struct runtime *runtime, struct fleet *fleet,
                          const struct booking *booking)
{
    struct state *state = &runtime->state;
    struct interner wanted = {.arena = &runtime->scratch};
    size_t count = 0;
    EACH_IN (const struct reservation, reservation, state->reservations)
        intern(&wanted, reservation->target, strlen(reservation->target));
    EACH_IN (struct machine, machine, state->machines) {
        const struct node_info *node = machine->node;
        if (!machine->is_ours || machine_is_leaving(machine) ||
            !chars_equal(machine->bought_for, booking->workload) ||
            interner_find(&wanted, machine->name, strlen(machine->name)) != NONE ||
            (node && (interner_find(&wanted, node->name, strlen(node->name)) != NONE ||
                      node_has_workload(node, runtime->unix_now) || node->draining.is_claimed)))
            continue;
        if (machine_is_in_flight(machine))
            fleet_retire(fleet, machine,
                         "The ProvisioningRequest that it was for has no use for it.");
        else if (node_exists(node) && node_is_ours_to_remove(state, node))
            remove_node(runtime, node);
        count++;
    }
    return count;
}
