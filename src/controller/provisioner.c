#include "controller/provisioner.h"

#include "controller/mirror/hosts.h"
#include "controller/mirror/pods.h"

/* In seconds. */
#define LOOK_INTERVAL 0.05
#define RETRY_AFTER_CHANGE 10.0
#define RETRY_REGARDLESS 60.0

static bool wants_node(const struct runtime *runtime, const struct pod_record *record)
{
    return pod_is_bought_for(&runtime->mirror, record) &&
           runtime->now >= MAX(record->progress.buy_after, record->progress.rest_until);
}

static bool is_evacuee(const struct runtime *runtime, const struct pod_record *record)
{
    return record->state == POD_RESIDENT && !record->object.fault &&
           pod_is_bought_for(&runtime->mirror, record) && !record->pod.terminating &&
           record->pod.owner_kind != SYM_EMPTY && !record->pod.device_claims.len;
}

/* Once Karpenter is deleting a node, it buys for that node's pods itself. */
static bool needs_evacuation(const struct runtime *runtime, const struct host *host)
{
    if (!host_exists(host) || !host->is_interrupted || host->is_source ||
        runtime->now < host->evacuate_after ||
        (runtime->options->provider == PROVIDER_KARPENTER && host->node.disruption.leaving))
        return false;
    EACH_IN (const struct pod_record, record, host->pods)
        if (is_evacuee(runtime, record))
            return true;
    return false;
}

static size_t count_unready_pools(const struct mirror *mirror)
{
    size_t count = 0;
    EACH (pool, mirror->cluster->pools)
        count += pool->is_unready;
    return count;
}

static void start_search(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    struct mirror *mirror = &runtime->mirror;
    struct view *view = &provisioner->worker.view;
    struct policy policy = runtime->options->policy;
    policy.consolidate = false;
    view_begin(view, mirror, VIEW_PROMISES | VIEW_LAUNCHES | VIEW_ALL_PODS);
    EACH_IN (struct pod_record, record, mirror->pods_in[POD_PARKED]) {
        if (!wants_node(runtime, record))
            continue;
        record->progress.is_judged = true;
        view_add_candidate(view, &record->pod, record->object.serial);
    }
    provisioner->first_evacuee = view->rows.len;
    EACH_IN (struct host, host, mirror->objects[KIND_NODE]) {
        if (!needs_evacuation(runtime, host))
            continue;
        host->evacuate_after = runtime->now + RETRY_AFTER_CHANGE;
        EACH_IN (struct pod_record, record, host->pods) {
            if (!is_evacuee(runtime, record))
                continue;
            view_add_candidate(view, &record->pod, record->object.serial);
            view_leave_out(view, record);
        }
    }
    view_finish(view);
    provisioner->unjudged = 0;
    provisioner->planned = mirror->epochs;
    provisioner->planned_at = runtime->now;
    provisioner->unready_pools = count_unready_pools(mirror);
    worker_start(&provisioner->worker, runtime, policy);
}

/* The pod of a bind, if it still needs that place. */
static struct pod_record *taker_of(const struct provisioner *provisioner, const struct step *step)
{
    const struct view *view = &provisioner->worker.view;
    struct pod_record *record =
        step->op == STEP_BIND && view->rows.at[step->pod].kind == ROW_CANDIDATE
            ? view_record(view, step->pod)
            : NULL;
    if (record && step->pod >= provisioner->first_evacuee)
        return is_evacuee(provisioner->runtime, record) ? record : NULL;
    return record && (record->state == POD_PARKED || record->state == POD_FRESH) ? record : NULL;
}

/* Returns, by plan node, the order that was launched for it. */
static const struct order *launch_needed(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    const struct plan *plan = &provisioner->worker.plan;
    struct arena *arena = &runtime->scratch;
    key_vec *takers = NEW_ARRAY(arena, key_vec, plan->nodes.len);
    struct order *orders = NEW_ARRAY(arena, struct order, plan->nodes.len);
    EACH (step, plan->steps) {
        const struct pod_record *record = taker_of(provisioner, step);
        if (record)
            PUSH(arena, takers[step->node], record->object.key);
    }
    for (size_t n = plan->nodes_before; n < plan->nodes.len; n++) {
        if (!takers[n].len)
            continue;
        const struct order order =
            order_make(arena, runtime,
                       &(struct planned_launch){.cluster = &provisioner->worker.view.cluster,
                                                .plan = plan,
                                                .node = &plan->nodes.at[n],
                                                .pods = takers[n]});
        if (fleet_launch(provisioner->fleet, &order,
                         arena_format(arena, "%zu pod%s", takers[n].len, plural(takers[n].len))))
            orders[n] = order;
    }
    return orders;
}

static void add_evacuee(struct provisioner *provisioner, struct chain *evacuations,
                        const struct pod_record *record, const char *place)
{
    struct runtime *runtime = provisioner->runtime;
    struct drain *drain = evacuations->last ? evacuations->last->item : NULL;
    EACH_IN (struct drain, other, *evacuations)
        drain = other->sources.at[0].serial == record->host->object.serial ? other : drain;
    if (record->host->is_source || !host_exists(record->host) || runtime->options->dry_run)
        return;
    if (!drain || drain->sources.at[0].serial != record->host->object.serial) {
        drain = drain_new(runtime->now);
        drain->is_urgent = true;
        chain_append(evacuations, &drain->link, drain);
    }
    if (drain_add_move(drain, &runtime->mirror, record, place))
        drain->sources.at[0].goes = true;
}

static void give_place(struct provisioner *provisioner, struct pod_record *record,
                       const char *place, const struct order *order)
{
    struct runtime *runtime = provisioner->runtime;
    struct host *host;
    pod_promise(&runtime->mirror, record, place);
    record->progress.was_bought_for = order->name;
    if (place_state(&runtime->mirror, place, &host) == PLACE_COMING)
        conditions_report(provisioner->conditions, record, REASON_AWAITING_NODE,
                          arena_format(&runtime->scratch, "Waiting for machine %s%s%s to be ready.",
                                       place, order->name ? ", " : "",
                                       order->name ? order->description : ""));
}

/* No room can be kept on a node that another party has launched, so its pods stay parked. */
static bool is_foreign_and_coming(const struct provisioner *provisioner, const struct step *step)
{
    const struct worker *worker = &provisioner->worker;
    struct host *host;
    return step->node < worker->plan.nodes_before &&
           worker->view.cluster.nodes.at[step->node].startup.is_awaited &&
           place_state(&provisioner->runtime->mirror, view_node_name(&worker->view, step->node),
                       &host) != PLACE_COMING;
}

static void adopt_plan(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    const struct view *view = &provisioner->worker.view;
    const struct plan *plan = &provisioner->worker.plan;
    const struct order *orders = launch_needed(provisioner);
    bool *has_victims = NEW_ARRAY(&runtime->scratch, bool, plan->nodes.len);
    struct chain evacuations = {0};
    EACH (step, plan->steps) {
        struct pod_record *record = taker_of(provisioner, step);
        const char *place = step->node < plan->nodes_before ? plan->nodes.at[step->node].name
                                                            : orders[step->node].name;
        has_victims[step->node] |= step->op == STEP_PREEMPT;
        if (!record)
            continue;
        if (is_foreign_and_coming(provisioner, step)) {
            if (step->pod < provisioner->first_evacuee)
                conditions_report(
                    provisioner->conditions, record, REASON_AWAITING_NODE,
                    arena_format(&runtime->scratch, "Waiting for node %s to be ready.", place));
        } else if (step->pod >= provisioner->first_evacuee) {
            if (place && !has_victims[step->node])
                add_evacuee(provisioner, &evacuations, record, place);
        } else if (!place) {
            record->progress.is_judged = false;
        } else if (!has_victims[step->node]) {
            give_place(provisioner, record, place, &orders[step->node]);
        } else if (record->is_ours) {
            /* The scheduler picks the victims, from the cluster as it is by then. */
            record->progress.may_preempt = true;
            pod_set_state(&runtime->mirror, record, POD_FRESH);
        }
    }
    EACH_IN (struct drain, drain, evacuations)
        drains_add(provisioner->drains, drain);
    EACH (unplaced, plan->unplaced) {
        struct pod_record *record =
            unplaced->pod < provisioner->first_evacuee ? view_record(view, unplaced->pod) : NULL;
        if (record && (record->state == POD_PARKED || record->state == POD_FRESH))
            conditions_report(provisioner->conditions, record, REASON_NO_NODE, unplaced->message);
    }
    client_wake_at(runtime->client, runtime->now);
}

/* A batch closes when no pod has joined it for a moment, or when it has been open too long. */
static bool is_time(struct provisioner *provisioner)
{
    struct runtime *runtime = provisioner->runtime;
    const struct mirror *mirror = &runtime->mirror;
    size_t unjudged = 0, judged = 0;
    EACH_IN (const struct host, host, mirror->objects[KIND_NODE])
        if (needs_evacuation(runtime, host))
            return true;
    EACH_IN (const struct pod_record, record, mirror->pods_in[POD_PARKED])
        if (wants_node(runtime, record))
            *(record->progress.is_judged ? &judged : &unjudged) += 1;
    if (mirror->pods_in[POD_FRESH].len && !provisioner->unjudged)
        return false;
    if (unjudged && !provisioner->unjudged)
        provisioner->batch_opened = runtime->now;
    if (unjudged > provisioner->unjudged)
        provisioner->batch_grew = runtime->now;
    provisioner->unjudged = unjudged;
    if (unjudged)
        return is_due(runtime, MIN(provisioner->batch_grew + runtime->options->batch_idle,
                                   provisioner->batch_opened + runtime->options->batch_max));
    if (mirror->epochs.supply != provisioner->planned.supply ||
        count_unready_pools(mirror) != provisioner->unready_pools)
        return judged;
    return judged && runtime->now > provisioner->planned_at +
                                        (mirror->epochs.freed != provisioner->planned.freed
                                             ? RETRY_AFTER_CHANGE
                                             : RETRY_REGARDLESS);
}

void provisioner_tick(struct provisioner *provisioner, bool may_search)
{
    struct runtime *runtime = provisioner->runtime;
    if (worker_has_plan(&provisioner->worker, runtime)) {
        adopt_plan(provisioner);
        worker_clear(&provisioner->worker);
    }
    if (provisioner->worker.is_busy || !may_search || !is_due(runtime, provisioner->look_at))
        return;
    provisioner->look_at = runtime->now + LOOK_INTERVAL;
    if (is_time(provisioner))
        start_search(provisioner);
}
