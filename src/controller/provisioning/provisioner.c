#include "controller/provisioning/provisioner.h"

#include "controller/api/events.h"
#include "controller/forecast/charges.h"
#include "controller/forecast/spare_pods.h"
#include "controller/machines/audit.h"
#include "controller/provisioning/karpenter_claims.h"
#include "controller/provisioning/launch_holds.h"
#include "controller/provisioning/purchase.h"
#include "controller/state/bookings.h"
#include "controller/state/ownership.h"

/* In seconds. */
#define LOOK_INTERVAL 0.05
#define IDLE_INTERVAL 0.5
#define RETRY_AFTER_CHANGE 10.0
#define RETRY_REGARDLESS 60.0
#define CAP_REPORT_INTERVAL 600.0
/* Karpenter's batch closes after one idle second or ten in all, and counts the claims that it
 * finds. */
#define IDLE_BEFORE_KARPENTER 0.3
#define MOST_BEFORE_KARPENTER 5.0
#define KARPENTER_LAUNCHES_WITHIN 15.0

/* Of a workload that no pool launches for. These few can still preempt, or take room on a machine
 * in flight. */
enum {
    MOST_HELD_PODS = 100
};

/* With fewer, and churn, a purchase gets only a brief search. */
enum {
    MANY_PODS = 400
};

static bool wants_node(struct runtime *runtime, const struct pod_info *pod)
{
    return pod_is_bought_for(&runtime->state, pod) && runtime->now >= pod->progress.backoff_until &&
           !pod_awaits_request(&runtime->state, pod) &&
           !pod_awaits_rollout(&runtime->forecast, &runtime->state, pod) &&
           !(runtime->watches.unknown & kinds_needed_for(pod->pod));
}

/* Once Karpenter is deleting a node, it buys for that node's pods itself. */
static bool needs_evacuation(const struct runtime *runtime, const struct node_info *node)
{
    if (!node_exists(node) || !node_is_interrupted(node) || node->draining.is_claimed ||
        runtime->now < node->evacuate_after ||
        (runtime->options->provider == PROVIDER_KARPENTER && node->cached->node.disruption.leaving))
        return false;
    EACH_IN (const struct pod_info, pod, node->pods)
        if (pod_is_evacuee(&runtime->state, pod))
            return true;
    return false;
}

static void report_cap(struct provisioner *provisioner, const struct launch_holds *holds)
{
    struct runtime *runtime = provisioner->runtime;
    runtime->metrics->gauges[GAUGE_HELD_BY_SPENDING] = (double)holds->capped_workloads;
    if (!holds->why_capped || (provisioner->cap_reported_at > 0 &&
                               runtime->now < provisioner->cap_reported_at + CAP_REPORT_INTERVAL))
        return;
    provisioner->cap_reported_at = runtime->now;
    LOG(runtime->log, LOG_WARN, "spending is capped", "pool", holds->capped_pool, "why",
        holds->why_capped);
    api_event(&runtime->api, cache_find(&runtime->cache, KIND_POOL, holds->capped_pool),
              EVENT_WARNING, "SpendingCapped", holds->why_capped);
}

static void add_spare_pods(struct runtime *runtime, struct launch_holds *holds,
                           struct snapshot *snapshot)
{
    const size_t first = snapshot->rows.len;
    const struct launch_hold hold = launch_hold_for_spare_room(holds);
    if (!hold.is_everywhere)
        snapshot_add_spare_pods(snapshot, &runtime->forecast, SPARE_AFTER_PURCHASE);
    for (size_t row = first; hold.pools.len && row < snapshot->rows.len; row++)
        snapshot_bar_pools(snapshot, (uint32_t)row, hold.pools);
}

/* Karpenter buys in its other pools, so there the plan tells whose pod it is. */
static void bar_unowned_pools(struct snapshot *snapshot, uint32_t row, const struct pod_info *pod)
{
    const struct state *state = snapshot->state;
    id_vec pools = {0};
    if (pod->cached->is_ours || state->options->sole_autoscaler ||
        pod_is_seen_by_karpenter(state, pod))
        return;
    EACH (pool, state->cache->cluster->pools)
        if (!pool_is_owned(state, pool))
            PUSH(&snapshot->cluster.arena, pools, pool->name);
    if (pools.len)
        snapshot_bar_pools(snapshot, row, pools);
}

static void add_unschedulable(struct provisioner *provisioner, struct snapshot *snapshot)
{
    struct runtime *runtime = provisioner->runtime;
    struct launch_holds holds = launch_holds_find(runtime);
    EACH_IN (struct pod_info, pod, runtime->state.pods_in[POD_UNSCHEDULABLE]) {
        if (!wants_node(runtime, pod))
            continue;
        const struct launch_hold *hold = launch_hold_of(&holds, pod->pod);
        pod->progress.was_considered = true;
        if (hold->is_everywhere && hold->pods > MOST_HELD_PODS &&
            pod->pod->gang_name == SYM_EMPTY) {
            conditions_report(provisioner->conditions, pod, REASON_NO_NODE, hold->why);
            continue;
        }
        const uint32_t row = snapshot_add_pending(snapshot, pod->pod, pod->object->serial);
        if (hold->pools.len)
            snapshot_bar_pools(snapshot, row, hold->pools);
        bar_unowned_pools(snapshot, row, pod);
    }
    report_cap(provisioner, &holds);
    /* A retry for pods that have long waited is no sign of demand. */
    if (!holds.capped_workloads && (provisioner->new_pods || provisioner->is_for_spare_room))
        add_spare_pods(runtime, &holds, snapshot);
}

static void add_evacuees(struct runtime *runtime, struct snapshot *snapshot)
{
    EACH_IN (struct node_info, node, runtime->state.nodes) {
        if (!needs_evacuation(runtime, node))
            continue;
        node->evacuate_after = runtime->now + RETRY_AFTER_CHANGE;
        EACH_IN (const struct pod_info, pod, node->pods) {
            if (!pod_is_evacuee(&runtime->state, pod))
                continue;
            snapshot_add_pending(snapshot, pod->pod, pod->object->serial);
            snapshot_leave_out(snapshot, pod);
        }
    }
}

/* A pod may wait only because one node of its type was faulty. Now and then another of that type is
 * tried. */
static bool tries_listed_sizes(struct provisioner *provisioner)
{
    const struct runtime *runtime = provisioner->runtime;
    const bool tries = provisioner->listed_sizes_at > 0 &&
                       runtime->now >= provisioner->listed_sizes_at && !provisioner->new_pods;
    if (tries || provisioner->listed_sizes_at == 0)
        provisioner->listed_sizes_at = runtime->now + 2 * runtime->options->launch_timeout;
    return tries;
}

static void start_search(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    struct snapshot *snapshot = &provisioner->search.snapshot;
    struct policy policy = policy_for_churn(&runtime->forecast, runtime->options);
    policy.consolidate = false;
    policy.overlap_share = 0;
    snapshot_begin(snapshot, &runtime->state,
                   WITH_RESERVATIONS | WITH_ROOM_TO_COME | WITH_LAUNCHES | WITH_ALL_PODS |
                       (tries_listed_sizes(provisioner) ? WITH_LISTED_SIZES : 0));
    add_unschedulable(provisioner, snapshot);
    provisioner->first_evacuee = snapshot->rows.len;
    add_evacuees(runtime, snapshot);
    if (policy.has_churn && snapshot->rows.len < MANY_PODS)
        policy_shorten(&policy);
    snapshot_finish(snapshot);
    snapshot_describe_demand(snapshot, &runtime->forecast);
    provisioner->newest_claim = karpenter_claims_find(&runtime->state).newest;
    provisioner->new_pods = 0;
    provisioner->planned = runtime->state.changes.now;
    provisioner->planned_at = runtime->now;
    search_start(&provisioner->search, runtime, policy);
}

/* A batch closes when no pod has joined it for a moment, or when it has been open too long. */
static double batch_closes(const struct provisioner *provisioner)
{
    const struct options *options = provisioner->runtime->options;
    const bool hurries = provisioner->karpenter_sees_batch;
    return MIN(provisioner->batch_grew + (hurries ? MIN(options->batch_idle, IDLE_BEFORE_KARPENTER)
                                                  : options->batch_idle),
               provisioner->batch_opened +
                   (hurries ? MIN(options->batch_max, MOST_BEFORE_KARPENTER) : options->batch_max));
}

static bool is_time(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    const struct state *state = &runtime->state;
    size_t new_pods = 0, old_pods = 0;
    EACH_IN (const struct node_info, node, state->nodes)
        if (needs_evacuation(runtime, node))
            return true;
    provisioner->karpenter_sees_batch = false;
    EACH_IN (const struct pod_info, pod, state->pods_in[POD_UNSCHEDULABLE]) {
        if (!wants_node(runtime, pod))
            continue;
        *(pod->progress.was_considered ? &old_pods : &new_pods) += 1;
        provisioner->karpenter_sees_batch |=
            !pod->progress.was_considered && pod_is_seen_by_karpenter(state, pod);
    }
    if (state->pods_in[POD_ACTIVE].len && !provisioner->new_pods)
        return false;
    if (!new_pods && !old_pods) {
        runtime->metrics->gauges[GAUGE_HELD_BY_SPENDING] = provisioner->listed_sizes_at = 0;
        str_keep(&runtime->state.limiting_pools, STR(""));
    }
    if (new_pods && !provisioner->new_pods)
        provisioner->batch_opened = runtime->now;
    if (new_pods > provisioner->new_pods)
        provisioner->batch_grew = runtime->now;
    provisioner->new_pods = new_pods;
    if (audit_expects_nodes(provisioner->fleet))
        return false;
    if (provisioner->karpenter_sees_batch && karpenter_claims_find(state).any_unsized &&
        runtime->now < provisioner->batch_opened + KARPENTER_LAUNCHES_WITHIN)
        return false;
    if (new_pods)
        return is_due(runtime, batch_closes(provisioner));
    if (state_changed_since(state, provisioner->planned, CHANGE_OFFERINGS))
        return old_pods;
    return old_pods &&
           runtime->now > provisioner->planned_at +
                              (state_changed_since(state, provisioner->planned, CHANGE_ROOM_FREED)
                                   ? RETRY_AFTER_CHANGE
                                   : RETRY_REGARDLESS);
}

/* While pods wait for a batch to close, their purchase will see to it. */
static bool lacks_spare_room(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    return !provisioner->new_pods && !runtime->state.pods_in[POD_ACTIVE].len &&
           !audit_expects_nodes(provisioner->fleet) &&
           spare_room_is_short(&provisioner->spare_room, runtime);
}

static bool should_look(const struct provisioner *provisioner)
{
    const struct runtime *runtime = provisioner->runtime;
    const struct state *state = &runtime->state;
    const bool any_wait = state->pods_in[POD_UNSCHEDULABLE].len || provisioner->new_pods;
    if (provisioner->new_pods && provisioner->looked_at < batch_closes(provisioner) &&
        is_due(runtime, batch_closes(provisioner)))
        return true;
    if (state_changed_since(state, provisioner->seen, any_wait ? CHANGE_ANY : CHANGE_NODE_SET))
        return is_due(runtime, provisioner->looked_at + LOOK_INTERVAL);
    return runtime->now >= provisioner->looked_at + IDLE_INTERVAL;
}

/* If Karpenter has bought during the search, the pods form a new batch, which counts its claims. */
static bool yields_to_karpenter(struct provisioner *provisioner)
{
    const struct snapshot *snapshot = &provisioner->search.snapshot;
    if (!provisioner->karpenter_sees_batch ||
        karpenter_claims_find(snapshot->state).newest <= provisioner->newest_claim)
        return false;
    EACH_IN (struct pod_info, pod, snapshot->state->pods_in[POD_UNSCHEDULABLE])
        pod->progress.was_considered = false;
    EACH_IN (struct node_info, node, snapshot->state->nodes)
        node->evacuate_after = 0;
    return true;
}

static void buy(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    const size_t machines = runtime->state.machines.len;
    provisioner_apply_plan(provisioner);
    if (provisioner->is_for_spare_room)
        spare_room_note_purchase(&provisioner->spare_room, runtime,
                                 runtime->state.machines.len > machines);
}

void provisioner_tick(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    if (search_has_plan(&provisioner->search, runtime)) {
        if (!yields_to_karpenter(provisioner))
            buy(provisioner);
        search_clear(&provisioner->search);
    }
    if (provisioner->search.is_busy || !should_look(provisioner))
        return;
    provisioner->looked_at = runtime->now;
    provisioner->seen = runtime->state.changes.now;
    const bool is_for_pods = is_time(provisioner);
    provisioner->is_for_spare_room = !is_for_pods && lacks_spare_room(provisioner);
    if (is_for_pods || provisioner->is_for_spare_room)
        start_search(provisioner);
}
