#include "controller/consolidation/drains.h"

#include <math.h>

#include "controller/consolidation/moves.h"
#include "controller/consolidation/review.h"
#include "controller/events.h"
#include "controller/mirror/hosts.h"
#include "controller/mirror/pods.h"
#include "model/protection.h"

/* In seconds. */
#define TURN_INTERVAL 0.02
#define PLAN_LIFETIME 300.0 /* for an action that has not begun */
#define CORDON_ECHO 1.0     /* for a bind that raced the cordon to show */
#define DETACH_PATIENCE 120.0
#define EVACUATE_INTERVAL 10.0

void drains_add(struct drains *drains, struct drain *drain)
{
    EACH (source, drain->sources) {
        struct host *host = source_host(&drains->runtime->mirror, source);
        if (host)
            host->is_source = true;
    }
    chain_append(&drains->all, &drain->link, drain);
}

static const char *describe(struct runtime *runtime, const struct drain *drain)
{
    enum {
        MOST_NAMED = 5
    };
    struct text names = {.arena = &runtime->scratch};
    for (size_t i = 0; i < MIN(drain->sources.len, MOST_NAMED); i++)
        text_format(&names, "%s%s", i ? "," : "", drain->sources.at[i].name);
    if (drain->sources.len > MOST_NAMED)
        text_format(&names, ",+%zu", drain->sources.len - MOST_NAMED);
    return text_chars(&names);
}

static bool budget_allows(const struct runtime *runtime, const struct host *host,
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
        busy += other->is_draining || other->node.disruption.unready ||
                other->node.disruption.leaving || machine_is_leaving(other->machine);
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

static bool may_begin(const struct drains *drains, const struct drain *drain,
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

static void start(struct drains *drains, struct drain *drain)
{
    struct runtime *runtime = drains->runtime;
    drain->is_started = true;
    drain->progress_at = runtime->now;
    EACH (source, drain->sources) {
        struct host *host = source_host(&runtime->mirror, source);
        if (host)
            host->is_closed = source->goes;
    }
    EACH (move, drain->moves) {
        move->seat = (struct promise){.pod = &move->pod, .is_early = true};
        promise_make(&runtime->mirror, &move->seat, move->to);
    }
    runtime->mirror.epochs.threat++;
    LOG(runtime->log, LOG_INFO,
        drain->is_urgent ? "replacing an interrupted node" : "starting an action", "nodes",
        describe(runtime, drain), "evictions", decimal(runtime, (double)drain->moves.len),
        "launches", decimal(runtime, (double)drain->orders.len), "saving",
        decimal(runtime, money_units(drain->saving)));
}

static void start_if_possible(struct drains *drains, struct drain *drain)
{
    const struct source *first = NULL;
    EACH (source, drain->sources)
        first = first || !source->goes ? first : source;
    if (drains->runtime->now > drain->created_at + PLAN_LIFETIME)
        drain_call_off(drain, NONE, "its plan has grown old");
    else if (!(drain->is_dependent && drain->link.previous) &&
             (!first || may_begin(drains, drain, first)))
        start(drains, drain);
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
        (source->goes && *is_stalled ? false : may_begin(drains, drain, source))) {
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

/* Comes straight after a review, which has seen that nothing protects the node. */
static void finish_source(struct drains *drains, struct drain *drain, struct source *source)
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

static bool is_wanted(const struct mirror *mirror, const char *place)
{
    EACH_IN (const struct promise, promise, mirror->promises)
        if (promise->serial && chars_equal(promise->place, place))
            return true;
    return false;
}

static void release_host(struct runtime *runtime, const struct drain *drain,
                         const struct source *source, bool rests)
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

static void end(struct drains *drains, struct drain *drain)
{
    struct runtime *runtime = drains->runtime;
    struct mirror *mirror = &runtime->mirror;
    for (uint32_t i = 0; i < drain->sources.len; i++) {
        const struct source *source = &drain->sources.at[i];
        release_host(runtime, drain, source,
                     drain->verdict && (drain->culprit == NONE ? source->stage > SOURCE_PREPARING
                                                               : drain->culprit == i));
    }
    /* One that is ready stays, for the next plan to use or remove. */
    EACH (order, drain->orders) {
        struct machine *machine = mirror_find(mirror, KIND_MACHINE, order->order.name, 0);
        if (machine_is_in_flight(machine) && !is_wanted(mirror, order->order.name) &&
            !(machine->host && host_has_workload(machine->host, runtime->unix_now)))
            fleet_retire(drains->fleet, machine, "The action that needed it has ended.");
    }
    if (drain->verdict)
        EACH_IN (struct drain, other, drains->all)
            if (other->is_dependent && !other->is_started)
                drain_call_off(other, NONE, "an action before it was called off");
    if (drain->is_started) {
        runtime->metrics
            ->counters[drain->verdict ? COUNT_ACTIONS_CALLED_OFF : COUNT_ACTIONS_DONE]++;
        if (drain->verdict)
            LOG(runtime->log, LOG_WARN, "an action is called off", "nodes",
                describe(runtime, drain), "why", drain->verdict);
        else
            LOG(runtime->log, LOG_INFO, "an action is done", "nodes", describe(runtime, drain));
    }
    mirror->epochs.freed++;
    mirror->epochs.threat++;
    mirror->epochs.activity++;
    drain_free(drain);
}

static void advance(struct drains *drains, struct drain *drain)
{
    bool is_stalled = false;
    drain->obstacle = NULL;
    moves_follow(drains, drain);
    EACH (source, drain->sources)
        advance_source(drains, drain, source, &is_stalled);
    bool is_working = false;
    EACH (source, drain->sources)
        is_working |= source->stage > SOURCE_IDLE && source->stage < SOURCE_DONE && source->goes;
    if (is_stalled && !is_working)
        drain_waits(drain, drains->runtime->options->drain_timeout,
                    "the pool's budget allows no more nodes to go");
}

static void conclude(struct drains *drains, struct drain *drain)
{
    const struct runtime *runtime = drains->runtime;
    bool is_done = drain->is_started;
    EACH (source, drain->sources) {
        if (drain->is_started && !drain->verdict)
            finish_source(drains, drain, source);
        is_done &= source->stage == SOURCE_DONE;
    }
    drain_waits(drain, MIN(runtime->options->drain_timeout, 20),
                "its pods no longer fit where they were to go");
    if (drain->is_started && !is_done && runtime->now - drain->progress_at > drain->patience)
        drain_call_off(drain, NONE, "%s", drain->obstacle);
    if (is_done || drain->verdict)
        end(drains, drain);
}

void drains_tick(struct drains *drains)
{
    struct runtime *runtime = drains->runtime;
    if (!drains->all.len || !is_due(runtime, drains->turn_at))
        return;
    /* Those that have begun come first for the pools' budgets. */
    EACH_IN (struct drain, drain, drains->all)
        if (drain->is_started)
            advance(drains, drain);
    EACH_IN (struct drain, drain, drains->all) {
        if (drain->is_started || drain->verdict)
            continue;
        start_if_possible(drains, drain);
        if (drain->is_started)
            advance(drains, drain);
    }
    review_drains(drains);
    EACH_IN (struct drain, drain, drains->all)
        conclude(drains, drain);
    const double now = clock_seconds();
    drains->turn_at = now + MAX(TURN_INTERVAL, 5 * (now - runtime->now));
    client_wake_at(runtime->client, drains->turn_at);
}

bool drains_are_moving(const struct drains *drains)
{
    EACH_IN (const struct drain, drain, drains->all) {
        EACH (source, drain->sources)
            if (source->stage < SOURCE_DRAINING)
                return true;
        EACH (move, drain->moves)
            if (move->stage != MOVE_DONE)
                return true;
    }
    return false;
}

void drains_call_off_all(struct drains *drains, const char *why)
{
    EACH_IN (struct drain, drain, drains->all) {
        drain_call_off(drain, NONE, "%s", why);
        end(drains, drain);
    }
}

void drains_free(struct drains *drains)
{
    EACH_IN (struct drain, drain, drains->all)
        drain_free(drain);
}
