#include "controller/disruption/drainer.h"

#include "controller/disruption/eviction_check.h"
#include "controller/disruption/moves.h"
#include "controller/disruption/repair.h"
#include "controller/disruption/sources.h"
#include "controller/machines/failures.h"
#include "model/plan.h"

/* In seconds. */
#define TURN_INTERVAL 0.02
#define IDLE_INTERVAL 0.9
#define PLAN_LIFETIME 300.0 /* for an action that has not begun */

#define WHY_NO_FIT "its pods no longer fit where they were to go"

static const char *names_of(struct runtime *runtime, const struct drain *drain)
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

static void log_start(struct runtime *runtime, const struct drain *drain)
{
    api_log_intent(&runtime->api, LOG_INFO,
                   drain->is_urgent ? "replace an interrupted node" : "carry out an action",
                   drain->is_urgent ? "replacing an interrupted node" : "starting an action",
                   ABOUT("nodes", names_of(runtime, drain), "evictions",
                         decimal(runtime, (double)drain->moves.len), "launches",
                         decimal(runtime, (double)drain->replacements.len), "saving",
                         decimal(runtime, money_units(drain->saving))));
}

void drain_submit(struct runtime *runtime, struct drain *drain)
{
    if (!api_is_read_only(&runtime->api)) {
        drain_enqueue(&runtime->state, drain);
        return;
    }
    log_start(runtime, drain);
    drain_free(&runtime->state, drain);
}

static void start_if_possible(struct drainer *drainer, struct drain *drain)
{
    struct runtime *runtime = drainer->runtime;
    const struct source *first = NULL;
    EACH (source, drain->sources)
        first = first || !source->uses_budget ? first : source;
    sources_call_off_if_forbidden(drainer, drain);
    if (runtime->now > drain->created_at + PLAN_LIFETIME)
        drain_call_off(drain, NONE,
                       "it has waited too long for its turn, and its plan is out of date");
    if (drain->why_called_off || (drain->is_dependent && drain->link.previous) ||
        (first && !source_may_begin(drainer, drain, first)))
        return;
    drain_start(&runtime->state, drain, runtime->now);
    log_start(runtime, drain);
}

/* One that is ready stays, for the next plan to use or remove. */
static void leave_replacement(struct drainer *drainer, const struct drain *drain,
                              struct machine *machine)
{
    struct runtime *runtime = drainer->runtime;
    const bool is_used = machine->node && node_has_workload(machine->node, runtime->unix_now);
    if (drain->why_called_off && !machine_is_leaving(machine) && !is_used && machine->node)
        note_useless_machine(runtime, machine,
                             "its node took none of the pods that it was bought for");
    if (machine_is_in_flight(machine) && !is_used &&
        !target_is_wanted(&runtime->state, machine->name))
        fleet_retire(drainer->fleet, machine, "The action that needed it has ended.");
}

/* Whether plans are to leave the node alone for a while. One that was nearly empty when its last
 * pods lost their room gets a new plan at once, as that takes few evictions. */
static bool backs_off(struct runtime *runtime, const struct drain *drain, uint32_t index)
{
    enum {
        MOST_RETRIES = 3
    };
    const struct source *source = &drain->sources.at[index];
    struct node_info *node = source_node(&runtime->state, source);
    size_t moved = 0, left = 0;
    if (!drain->why_called_off || !node)
        return drain->why_called_off;
    if (drain->culprit != NONE)
        return drain->culprit == index;
    EACH (move, drain->moves) {
        moved += move->source == index && move->stage == MOVE_DONE;
        left += move->source == index && move->stage != MOVE_DONE;
    }
    if (!moved && source->stage < (drain->has_timed_out ? SOURCE_PREPARING : SOURCE_CORDONING))
        return false;
    if (!drain->has_timed_out || !chars_equal(drain->obstacle, WHY_NO_FIT) ||
        (moved <= left && !node->drain_retries) || node->drain_retries == MOST_RETRIES)
        return true;
    node->drain_retries++;
    return false;
}

static void end(struct drainer *drainer, struct drain *drain)
{
    struct runtime *runtime = drainer->runtime;
    struct state *state = &runtime->state;
    for (uint32_t i = 0; i < drain->sources.len; i++)
        source_release(runtime, drain, &drain->sources.at[i], backs_off(runtime, drain, i));
    EACH (replacement, drain->replacements) {
        struct machine *machine = machine_find(state, replacement->request.name, 0);
        if (machine)
            leave_replacement(drainer, drain, machine);
    }
    if (drain->why_called_off) {
        EACH_IN (struct drain, other, state->drains)
            if (other->is_dependent && !other->is_started)
                drain_call_off(other, NONE, "an action before it was called off");
        LOG(runtime->log,
            drain->is_started      ? LOG_WARN
            : drain->is_superseded ? LOG_DEBUG
                                   : LOG_INFO,
            drain->is_started ? "an action is called off" : "a queued action is called off",
            "nodes", names_of(runtime, drain), "why", drain->why_called_off);
    } else {
        LOG(runtime->log, LOG_INFO, "an action is done", "nodes", names_of(runtime, drain));
    }
    runtime->metrics
        ->counters[drain->why_called_off ? COUNT_ACTIONS_CALLED_OFF : COUNT_ACTIONS_DONE] +=
        drain->is_started;
    if (drainer->on_end)
        drainer->on_end(drainer->context, drain);
    drain_free(state, drain);
}

static void advance(struct drainer *drainer, struct drain *drain)
{
    drain->obstacle = NULL;
    sources_call_off_if_forbidden(drainer, drain);
    moves_follow(drainer, drain);
    sources_advance(drainer, drain);
}

static void conclude(struct drainer *drainer, struct drain *drain)
{
    const struct runtime *runtime = drainer->runtime;
    bool is_done = drain->is_started;
    EACH (source, drain->sources) {
        if (drain->is_started && !drain->why_called_off)
            source_finish(drainer, drain, source);
        is_done &= source->stage == SOURCE_DONE;
    }
    drain_waits(drain, MIN(runtime->options->drain_timeout, 20), WHY_NO_FIT);
    const double patience =
        drain->most_patience > 0 ? MIN(drain->patience, drain->most_patience) : drain->patience;
    drain->has_timed_out =
        drain->is_started && !is_done && runtime->now - drain->progress_at > patience;
    if (drain->has_timed_out)
        drain_call_off(drain, NONE, "%s", drain->obstacle);
    if (is_done || drain->why_called_off)
        end(drainer, drain);
}

/* Drains take minutes, so their checks get half a percent of the time. In a large cluster they get
 * up to a fifth, to keep four turns a second. */
static double turn_interval(double check_seconds)
{
    return MIN(MAX(200 * check_seconds, TURN_INTERVAL), MAX(5 * check_seconds, 0.25));
}

void drainer_tick(struct drainer *drainer)
{
    struct runtime *runtime = drainer->runtime;
    struct state *state = &runtime->state;
    pacing_tick(&drainer->pacing);
    if (!state->drains.len)
        return;
    const bool has_news =
        drainer->has_answers || state_changed_since(state, drainer->seen, CHANGE_ANY);
    if (!is_due(runtime, has_news ? drainer->turn_at : MAX(drainer->turn_at, drainer->idle_until)))
        return;
    drainer->turned_at = runtime->now;
    drainer->has_answers = false;
    drainer->seen = state->changes.now;
    drainer->idle_until = runtime->now + IDLE_INTERVAL;
    /* Those that have begun come first for the pools' budgets. */
    EACH_IN (struct drain, drain, state->drains)
        if (drain->is_started)
            advance(drainer, drain);
    EACH_IN (struct drain, drain, state->drains) {
        if (drain->is_started || drain->why_called_off)
            continue;
        start_if_possible(drainer, drain);
        if (drain->is_started)
            advance(drainer, drain);
    }
    const uint64_t checking = check_drains(drainer);
    uint64_t repairing = 0;
    /* One a turn, as a repair may read every pod. */
    EACH_IN (struct drain, drain, state->drains)
        repairing = repairing ? repairing : drain_repair(runtime, drain);
    const uint64_t work = checking + repairing;
    drainer->check_work = work ? work : drainer->check_work;
    EACH_IN (struct drain, drain, state->drains)
        conclude(drainer, drain);
    drainer->turn_at = runtime->now + turn_interval(work_seconds(drainer->check_work));
    wake_at(runtime, state_changed_since(state, drainer->seen, CHANGE_ANY) ? drainer->turn_at
                                                                           : drainer->idle_until);
}

void drainer_call_off_all(struct drainer *drainer, const char *why)
{
    EACH_IN (struct drain, drain, drainer->runtime->state.drains)
        drain_call_off(drain, NONE, "%s", why);
    EACH_IN (struct drain, drain, drainer->runtime->state.drains)
        end(drainer, drain);
}
