#include "controller/consolidation/sources.h"

#include "controller/events.h"
#include "controller/mirror/hosts.h"
#include "model/disruption/protection.h"

/* In seconds. */
#define CORDON_ECHO 1.0 /* for a bind that raced the cordon to show */
#define DETACH_PATIENCE 120.0
#define EVACUATE_INTERVAL 10.0

/* Removing a node that is not Ready takes no capacity away, so only other removals hold it up. */
bool budget_allows(const struct runtime *runtime, const struct host *host,
                   enum disruption_reason reason)
{
    const sym name = label_value(host->node.labels, SYM_POOL);
    const struct pool *pool = TABLE_GET(runtime->mirror.cluster->pools, name);
    int64_t nodes = 0, busy = 0;
    EACH_IN (const struct host, other, runtime->mirror.objects[KIND_NODE]) {
        if (!host_exists(other) || label_value(other->node.labels, SYM_POOL) != name ||
            machine_is_in_flight(other->machine))
            continue;
        nodes++;
        busy += other != host &&
                (other->is_draining || other->drain_deadline || other->node.disruption.leaving ||
                 machine_is_leaving(other->machine) ||
                 (other->node.disruption.unready && !host->node.disruption.unready));
    }
    return pool && busy < pool_budget_nodes(pool, reason, nodes, runtime->unix_now);
}

/* Another scheduler follows no plan, so its pods are watched onto their new nodes a node at a time.
 */
static bool is_draining_foreign_pods(const struct drains *drains)
{
    EACH_IN (const struct drain, drain, drains->all)
        EACH (source, drain->sources)
            if (source->has_foreign_pods && source->stage > SOURCE_IDLE &&
                source->stage < SOURCE_DETACHING && !drain->is_urgent)
                return true;
    return false;
}

bool source_may_begin(const struct drains *drains, const struct drain *drain,
                      const struct source *source)
{
    const struct host *host = source_host(&drains->runtime->mirror, source);
    return drain->is_urgent || !source->goes || !host ||
           (budget_allows(drains->runtime, host, source->reason) &&
            !(source->has_foreign_pods && is_draining_foreign_pods(drains)));
}

static void set_stage(struct drains *drains, struct drain *drain, struct source *source,
                      enum source_stage stage)
{
    source->stage = stage;
    drain->progress_at = drains->runtime->now;
}

/* Launches what the source's pods need, and tells whether all of it is ready. */
static bool prepare(struct drains *drains, struct drain *drain, uint32_t source)
{
    struct runtime *runtime = drains->runtime;
    bool is_ready = true;
    EACH (move, drain->moves) {
        struct drain_order *order = move->order == NONE ? NULL : &drain->orders.at[move->order];
        struct host *host;
        if (move->source != source || move->stage != MOVE_PLANNED)
            continue;
        if (order && !order->is_launched)
            order->is_launched = fleet_launch(drains->fleet, &order->order, "consolidation");
        const enum place_state state = place_state(&runtime->mirror, move->to, &host);
        if (order && !order->is_launched)
            drain_waits(drain, runtime->options->drain_timeout,
                        "the pool's limits leave no room for a replacement");
        else if (state == PLACE_GONE)
            drain_call_off(drain, NONE,
                           order ? "the replacement %s failed" : "the node %s has gone", move->to);
        else if (state == PLACE_COMING)
            drain->progress_at = runtime->now;
        is_ready &= state == PLACE_READY;
    }
    return is_ready;
}

static bool has_moves_left(const struct drain *drain, uint32_t source)
{
    EACH (move, drain->moves)
        if (move->source == source && move->stage != MOVE_DONE)
            return true;
    return false;
}

static bool has_attachments(const struct mirror *mirror, const struct host *host)
{
    EACH (attachment, mirror->cluster->attachments)
        if (attachment->node == host->node.name)
            return true;
    return false;
}

static void advance_draining(struct drains *drains, struct drain *drain, struct source *source,
                             const struct host *host)
{
    struct runtime *runtime = drains->runtime;
    const bool has_workload = host_has_workload(host, runtime->unix_now),
               is_ending = !has_moves_left(drain, (uint32_t)(source - drain->sources.at));
    if (drain->is_urgent)
        prepare(drains, drain, (uint32_t)(source - drain->sources.at));
    if (is_ending && (!source->goes ||
                      (drain->is_urgent &&
                       (!host->machine ||
                        (has_workload && !host_has_terminating_pod(host, runtime->unix_now)))))) {
        set_stage(drains, drain, source, SOURCE_DONE);
    } else if (is_ending && !has_workload) {
        source->emptied_at = runtime->now;
        set_stage(drains, drain, source, SOURCE_DETACHING);
    } else if (is_ending) {
        drain->progress_at =
            runtime->now; /* the review sees to it that only stopping pods are left */
    }
}

static void advance_source(struct drains *drains, struct drain *drain, struct source *source,
                           bool *is_stalled)
{
    struct runtime *runtime = drains->runtime;
    struct host *host = source_host(&runtime->mirror, source);
    if (source->stage == SOURCE_DONE)
        return;
    if (!host || machine_is_leaving(host->machine)) {
        /* Its pods' successors still need their seats. */
        if (drain->is_urgent && has_moves_left(drain, (uint32_t)(source - drain->sources.at)))
            drain_waits(drain, runtime->options->drain_timeout, "its pods have not been replaced");
        else if (drain->is_urgent || !has_moves_left(drain, (uint32_t)(source - drain->sources.at)))
            set_stage(drains, drain, source, SOURCE_DONE);
        else
            drain_call_off(drain, NONE, "the node %s has gone", source->name);
        return;
    }
    if (host->is_interrupted && !drain->is_urgent)
        drain_call_off(drain, NONE, "the node %s is being interrupted", source->name);
    if (source->stage == SOURCE_IDLE &&
        (source->goes && *is_stalled ? false : source_may_begin(drains, drain, source))) {
        host->is_draining = source->goes;
        set_stage(drains, drain, source, drain->is_urgent ? SOURCE_DRAINING : SOURCE_PREPARING);
    } else if (source->stage == SOURCE_IDLE) {
        *is_stalled = true;
    }
    if (source->stage == SOURCE_PREPARING && drain->is_reviewed && !drain->verdict &&
        prepare(drains, drain, (uint32_t)(source - drain->sources.at))) {
        host->wants_cordon = source->goes;
        set_stage(drains, drain, source, source->goes ? SOURCE_CORDONING : SOURCE_DRAINING);
        if (source->goes)
            event_emit(runtime, &host->object, EVENT_NORMAL, "Draining",
                       source->reason == DISRUPT_DRIFTED
                           ? "The node has expired or drifted."
                           : "Its pods fit on fewer or cheaper nodes.");
    }
    if (source->stage == SOURCE_CORDONING && host->drain_mark && host->node.unschedulable)
        set_stage(drains, drain, source, SOURCE_DRAINING);
    else if (source->stage == SOURCE_CORDONING)
        drain_waits(drain, runtime->options->drain_timeout, "the node cannot be cordoned");
    if (source->stage == SOURCE_DRAINING)
        advance_draining(drains, drain, source, host);
    if (source->stage >= SOURCE_DRAINING && source->stage < SOURCE_DONE && host->wants_cordon &&
        !host->node.unschedulable)
        drain_call_off(drain, (uint32_t)(source - drain->sources.at), "the node %s was uncordoned",
                       source->name);
}

void sources_advance(struct drains *drains, struct drain *drain)
{
    bool is_stalled = false;
    EACH (source, drain->sources)
        advance_source(drains, drain, source, &is_stalled);
    bool is_working = false;
    EACH (source, drain->sources)
        is_working |= source->stage > SOURCE_IDLE && source->stage < SOURCE_DONE && source->goes;
    if (is_stalled && !is_working)
        drain_waits(drain, drains->runtime->options->drain_timeout,
                    "the pool's budget allows no more nodes to go");
}

void source_finish(struct drains *drains, struct drain *drain, struct source *source)
{
    struct runtime *runtime = drains->runtime;
    const struct host *host =
        source->stage == SOURCE_DETACHING ? source_host(&runtime->mirror, source) : NULL;
    if (!host || !host->machine)
        return;
    drain->progress_at = runtime->now;
    if (host_has_workload(host, runtime->unix_now) ||
        runtime->now <
            source->emptied_at +
                (has_attachments(&runtime->mirror, host) ? DETACH_PATIENCE : CORDON_ECHO))
        return;
    fleet_retire(drains->fleet, host->machine,
                 drain->is_urgent ? "Its node was interrupted." : "Its node has been drained.");
    set_stage(drains, drain, source, SOURCE_DONE);
}

void source_release(struct runtime *runtime, const struct drain *drain, const struct source *source,
                    bool rests)
{
    struct host *host = source_host(&runtime->mirror, source);
    if (!host)
        return;
    if (drain->verdict && host->wants_cordon && source->stage != SOURCE_DONE)
        event_emit(runtime, &host->object, EVENT_WARNING, "DrainCalledOff", drain->verdict);
    host->is_source = host->is_closed = host->is_draining = host->wants_cordon = false;
    host->evacuate_after =
        drain->is_urgent && !drain->verdict ? runtime->now + EVACUATE_INTERVAL : 0;
    if (rests)
        host->rest_until = runtime->now + runtime->options->drain_timeout;
}
