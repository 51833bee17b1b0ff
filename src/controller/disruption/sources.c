#include "controller/disruption/sources.h"

#include "controller/api/events.h"
#include "controller/api/nodes.h"
#include "controller/state/launch_backoff.h"

/* In seconds. */
#define CORDON_ECHO 1.0 /* for a bind that raced the cordon to show */
#define DETACH_PATIENCE 120.0
#define EVACUATE_INTERVAL 10.0
#define RETRY_AFTER 1.0

void sources_call_off_if_forbidden(const struct drainer *drainer, struct drain *drain)
{
    const struct runtime *runtime = drainer->runtime;
    for (size_t i = 0; !drain->is_urgent && !drain->why_called_off && i < drain->sources.len; i++) {
        const struct source *source = &drain->sources.at[i];
        const struct node_info *node =
            source->stage == SOURCE_DONE ? NULL : source_node(&runtime->state, source);
        /* Squatters leave a node whether or not a pool has it. */
        if (!node || (drain->evicts_squatters && !source->is_removed && !runtime->state.is_paused))
            continue;
        const char *why = source->uses_budget && source->stage < SOURCE_DRAINING
                              ? pacing_why_forbidden(&drainer->pacing, node, source->reason)
                              : pacing_why_stopped(&drainer->pacing, node);
        if (why)
            drain_call_off(drain, NONE, "%s: %s", source->name, why);
    }
}

bool source_may_begin(const struct drainer *drainer, const struct drain *drain,
                      const struct source *source)
{
    const struct state *state = &drainer->runtime->state;
    const struct node_info *node = source_node(state, source);
    return drain->is_urgent || !source->uses_budget || !node ||
           pacing_has_turn(&drainer->pacing, node, source->reason);
}

static void set_stage(struct runtime *runtime, struct drain *drain, struct source *source,
                      enum source_stage stage)
{
    source->stage = stage;
    drain_progresses(&runtime->state, drain, runtime->now);
}

static void launch(struct drainer *drainer, struct drain *drain, struct replacement *replacement)
{
    struct runtime *runtime = drainer->runtime;
    const char *pool =
        str_chars(&runtime->scratch, str_at(&replacement->request.object, "spec.pool"));
    const enum launch_leave leave = launch_backoff_allows(&runtime->state, pool, REPLACEMENTS);
    struct machine *machine =
        leave == LAUNCH_NOTHING
            ? NULL
            : fleet_launch(drainer->fleet, &replacement->request, "consolidation");
    replacement->is_launched = machine;
    if (machine)
        machine->progress.is_probe = leave == LAUNCH_ONE_PROBE;
    else if (!cache_find_pool(&runtime->cache, pool))
        drain_call_off(drain, NONE, "the NodePool %s of a replacement has gone", pool);
    else
        drain_waits(drain, runtime->options->drain_timeout,
                    leave == LAUNCH_NOTHING
                        ? "the pool's replacements keep failing"
                        : "the pool is not Ready, or its limits leave no room for a replacement");
}

/* Launches what the source's pods need, and tells whether all of it is ready. */
static bool prepare(struct drainer *drainer, struct drain *drain, uint32_t source)
{
    struct runtime *runtime = drainer->runtime;
    bool is_ready = true;
    EACH (move, drain->moves) {
        struct replacement *replacement =
            move->replacement == NONE ? NULL : &drain->replacements.at[move->replacement];
        struct node_info *node;
        if (move->source != source || move->stage != MOVE_PLANNED)
            continue;
        if (replacement && !replacement->is_launched && !drain->why_called_off)
            launch(drainer, drain, replacement);
        const enum target_state target = target_state(&runtime->state, move->target, &node);
        if (target == TARGET_GONE && !replacement)
            move->needs_target = true;
        else if (target == TARGET_GONE && replacement->is_launched)
            drain_call_off(drain, NONE, "the replacement %s failed", move->target);
        else if (target == TARGET_COMING)
            drain->progress_at = runtime->now;
        is_ready &= target == TARGET_READY;
    }
    return is_ready;
}

/* Whether the cloud has agreed to all that the source's pods need. */
static bool launches_are_accepted(const struct state *state, const struct drain *drain,
                                  uint32_t source)
{
    EACH (move, drain->moves) {
        if (move->source != source || move->replacement == NONE)
            continue;
        const struct machine *machine = machine_find(state, move->target, 0);
        if (!machine || machine->phase < MACHINE_LAUNCHED || machine_is_leaving(machine))
            return false;
    }
    return true;
}

static bool has_moves_left(const struct drain *drain, uint32_t source)
{
    EACH (move, drain->moves)
        if (move->source == source && move->stage != MOVE_DONE)
            return true;
    return false;
}

static bool may_have_attachments(const struct runtime *runtime, const struct node_info *node)
{
    EACH (attachment, runtime->cache.cluster->attachments)
        if (attachment->node == node->cached->node.name)
            return true;
    return runtime->watches.stale & KIND_BIT(KIND_ATTACHMENT);
}

static void advance_draining(struct drainer *drainer, struct drain *drain, uint32_t index,
                             const struct node_info *node)
{
    struct runtime *runtime = drainer->runtime;
    struct source *source = &drain->sources.at[index];
    const bool has_workload = node_has_workload(node, runtime->unix_now),
               is_ending = !has_moves_left(drain, index);
    if (drain->is_urgent || drain->late_launch_price)
        prepare(drainer, drain, index);
    if (is_ending && (!source->is_removed ||
                      (drain->is_urgent &&
                       (!node->machine ||
                        (has_workload && !node_has_terminating_pod(node, runtime->unix_now)))))) {
        set_stage(runtime, drain, source, SOURCE_DONE);
    } else if (is_ending && !has_workload) {
        source->emptied_at = runtime->now;
        set_stage(runtime, drain, source, SOURCE_DETACHING);
    } else if (is_ending && !drain->needs_review) {
        /* `check_drains` sees to it that only stopping pods are left. */
        drain->progress_at = runtime->now;
    }
}

static void advance_gone(struct runtime *runtime, struct drain *drain, uint32_t index)
{
    struct source *source = &drain->sources.at[index];
    /* Its pods' successors still need their reservations. */
    if (drain->is_urgent && has_moves_left(drain, index))
        drain_waits(drain, runtime->options->drain_timeout, "its pods have not been replaced");
    else if (!has_moves_left(drain, index))
        set_stage(runtime, drain, source, SOURCE_DONE);
    else
        drain_call_off(drain, NONE, "the node %s has gone", source->name);
}

static void begin_draining(struct runtime *runtime, struct drain *drain, struct source *source,
                           struct node_info *node)
{
    set_stage(runtime, drain, source, source->is_removed ? SOURCE_CORDONING : SOURCE_DRAINING);
    if (!source->is_removed)
        return;
    node_set_draining(&runtime->state, node,
                      (struct node_draining){.is_claimed = true,
                                             .is_to_go = true,
                                             .is_closed = true,
                                             .uses_budget = true,
                                             .wants_cordon = true});
    api_event(&runtime->api, &node->cached->object, EVENT_NORMAL, "Draining",
              source->reason == DISRUPT_DRIFTED ? "The node has expired or drifted."
                                                : "Its pods fit on fewer or cheaper nodes.");
}

static void advance_source(struct drainer *drainer, struct drain *drain, uint32_t index,
                           bool *is_stalled)
{
    struct runtime *runtime = drainer->runtime;
    struct source *source = &drain->sources.at[index];
    struct node_info *node = source_node(&runtime->state, source);
    if (source->stage == SOURCE_DONE)
        return;
    if (!node || machine_is_leaving(node->machine)) {
        advance_gone(runtime, drain, index);
        return;
    }
    if (node_is_interrupted(node) && !drain->is_urgent)
        drain_call_off(drain, NONE, "the node %s is being interrupted", source->name);
    if (source->stage == SOURCE_QUEUED && !(source->uses_budget && *is_stalled) &&
        source_may_begin(drainer, drain, source)) {
        if (source->uses_budget)
            node_set_draining(&runtime->state, node,
                              (struct node_draining){.is_claimed = true,
                                                     .is_to_go = source->is_removed,
                                                     .is_closed = drain->is_urgent,
                                                     .uses_budget = true});
        set_stage(runtime, drain, source, drain->is_urgent ? SOURCE_DRAINING : SOURCE_PREPARING);
    } else if (source->stage == SOURCE_QUEUED) {
        *is_stalled = true;
    }
    if (source->stage == SOURCE_PREPARING && drain->is_checked && !drain->why_called_off &&
        prepare(drainer, drain, index))
        begin_draining(runtime, drain, source, node);
    /* Under churn a saving is short, and a disruption budget can take as long as a launch. The node
     * is not cordoned yet, so a launch that hangs costs no room. */
    source->moves_early = source->stage == SOURCE_PREPARING && source->is_removed &&
                          drain->is_checked && forecast_has_churn(&runtime->forecast) &&
                          launches_are_accepted(&runtime->state, drain, index);
    /* The cordon may be an earlier drain's, which a write on its way is lifting. */
    if (source->stage == SOURCE_CORDONING && node->cached->drain_mark &&
        node->cached->node.unschedulable && is_due(runtime, node->patch_after))
        set_stage(runtime, drain, source, SOURCE_DRAINING);
    else if (source->stage == SOURCE_CORDONING)
        drain_waits(drain, runtime->options->drain_timeout, "the node cannot be cordoned");
    if (source->stage == SOURCE_DETACHING && has_moves_left(drain, index))
        set_stage(runtime, drain, source, SOURCE_DRAINING);
    if (source->stage == SOURCE_DRAINING)
        advance_draining(drainer, drain, index, node);
    if (source->stage == SOURCE_DONE && !source->is_removed)
        node_set_draining(&runtime->state, node, (struct node_draining){.is_claimed = true});
    if (source->stage >= SOURCE_DRAINING && source->stage < SOURCE_DONE &&
        node->draining.wants_cordon && !node->cached->node.unschedulable)
        drain_call_off(drain, index, "the node %s was uncordoned", source->name);
}

void sources_advance(struct drainer *drainer, struct drain *drain)
{
    bool is_stalled = false, is_working = false;
    for (uint32_t i = 0; i < drain->sources.len; i++)
        advance_source(drainer, drain, i, &is_stalled);
    EACH (source, drain->sources)
        is_working |=
            source->stage > SOURCE_QUEUED && source->stage < SOURCE_DONE && source->uses_budget;
    if (is_stalled && !is_working)
        drain_waits(drain, drainer->runtime->options->drain_timeout,
                    "the pool's budget allows no more nodes to go");
}

static bool can_be_removed(const struct runtime *runtime, const struct node_info *node)
{
    return node->machine || options_empty_nodes(runtime->options);
}

/* The annotation keeps its cordon once the drain has ended. */
static void leave_to_autoscaler(struct runtime *runtime, struct drain *drain, struct source *source,
                                struct node_info *node)
{
    if (node_awaits_removal(&runtime->state, node)) {
        api_event(&runtime->api, &node->cached->object, EVENT_NORMAL, "Emptied",
                  "It stays cordoned for its autoscaler to remove.");
        /* That may take long, and the action's other nodes may be waiting for the budget. */
        struct node_draining draining = node->draining;
        draining.uses_budget = false;
        node_set_draining(&runtime->state, node, draining);
        set_stage(runtime, drain, source, SOURCE_DONE);
        return;
    }
    drain_waits(drain, runtime->options->drain_timeout, "the node cannot be annotated");
    if (runtime->now < node->delete_after)
        return;
    node->delete_after = runtime->now + RETRY_AFTER;
    api_set_emptied(&runtime->api, &node->cached->object);
}

bool source_can_finish(const struct runtime *runtime, const struct source *source)
{
    const struct node_info *node =
        source->stage == SOURCE_DETACHING ? source_node(&runtime->state, source) : NULL;
    return node && can_be_removed(runtime, node) && !node_has_workload(node, runtime->unix_now) &&
           runtime->now >=
               source->emptied_at +
                   (may_have_attachments(runtime, node) ? DETACH_PATIENCE : CORDON_ECHO);
}

void source_finish(struct drainer *drainer, struct drain *drain, struct source *source)
{
    struct runtime *runtime = drainer->runtime;
    struct node_info *node =
        source->stage == SOURCE_DETACHING ? source_node(&runtime->state, source) : NULL;
    if (!node || !can_be_removed(runtime, node))
        return;
    if (runtime->now < source->emptied_at + CORDON_ECHO)
        drainer->idle_until = MIN(drainer->idle_until, source->emptied_at + CORDON_ECHO);
    if (!source_can_finish(runtime, source)) {
        drain->progress_at = runtime->now;
        return;
    }
    if (!node->machine) {
        leave_to_autoscaler(runtime, drain, source, node);
        return;
    }
    fleet_retire(drainer->fleet, node->machine,
                 drain->is_urgent ? "Its node was interrupted." : "Its node has been drained.");
    set_stage(runtime, drain, source, SOURCE_DONE);
}

void source_release(struct runtime *runtime, const struct drain *drain, const struct source *source,
                    bool rests)
{
    struct node_info *node = node_find(&runtime->state, source->name, source->serial);
    if (!node || !node->cached)
        return;
    if (drain->why_called_off && node->draining.wants_cordon && source->stage != SOURCE_DONE)
        api_event(&runtime->api, &node->cached->object, EVENT_WARNING, "DrainCalledOff",
                  drain->why_called_off);
    node_set_draining(&runtime->state, node, (struct node_draining){0});
    node->evacuate_after =
        drain->is_urgent && !drain->why_called_off ? runtime->now + EVACUATE_INTERVAL : 0;
    if (rests)
        node->rest_until = runtime->now + runtime->options->drain_timeout;
}
