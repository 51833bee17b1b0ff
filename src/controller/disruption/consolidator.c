#include "controller/disruption/consolidator.h"

#include "controller/api/events.h"
#include "controller/disruption/actions.h"
#include "controller/disruption/deadlines.h"
#include "controller/disruption/drainer.h"
#include "controller/forecast/charges.h"
#include "controller/forecast/spare_pods.h"
#include "controller/state/launch_backoff.h"

/* A cluster that never settles is searched after this many quiet times all the same. */
#define MOST_QUIET_TIMES 20
/* A node is not drained in its first this many quiet times. */
#define NEW_NODE_QUIET_TIMES 16
/* For the pods that another autoscaler bought a node for to be bound to it. */
#define ADOPTED_NODE_QUIET_TIMES 2

/* In seconds. */
#define LEAST_SEARCH_INTERVAL 60.0
#define CHURN_INTERVAL 5.0
#define LONGEST_CHURN_INTERVAL 60.0

/* With churn, searches get this share of the time, unless that makes the interval longer still. */
#define TIME_SHARE 0.002
#define MOST_TIME_SHARE 0.1

static void report(struct runtime *runtime, const struct background_search *search)
{
    const struct plan *plan = &search->plan;
    const struct cluster *cluster = &search->snapshot.cluster;
    memset(runtime->metrics->blockers, 0, sizeof runtime->metrics->blockers);
    for (size_t n = 0; n < plan->nodes_before; n++) {
        const struct plan_node *node = &plan->nodes.at[n];
        if (!node->removed && node->holds.len)
            metrics_add_blocker(
                runtime->metrics,
                hold_describe(&runtime->scratch, cluster, &cluster->nodes.at[n], node->holds.at)
                    .reason,
                node->at_margin);
    }
    runtime->metrics->counters[COUNT_SEARCHES]++;
    runtime->metrics->gauges[GAUGE_PLANNED_COST] = money_units(plan->cost_after);
    runtime->metrics->gauges[GAUGE_SPARE_COST] = money_units(plan->spare_room.cost);
    if (search->policy.proves_bound)
        runtime->metrics->gauges[GAUGE_LOWER_BOUND] = money_units(plan->lower_bound);
    LOG(runtime->log, plan->actions.len ? LOG_INFO : LOG_DEBUG, "searched for a cheaper cluster",
        "cost", decimal(runtime, money_units(plan->cost_before)), "costAfter",
        decimal(runtime, money_units(plan->cost_after)), "actions",
        decimal(runtime, (double)plan->actions.len), "evictions", decimal(runtime, plan->evictions),
        "seconds", arena_format(&runtime->scratch, "%.2f", search->seconds));
}

static void report_drift_from_birth(struct runtime *runtime, const struct cluster *cluster)
{
    double *gauge = &runtime->metrics->gauges[GAUGE_DRIFTED_FROM_BIRTH];
    const struct node *example = NULL;
    size_t count = 0;
    EACH (node, cluster->nodes) {
        if (node->disruption.is_foreign ||
            !node_is_drifted_from_birth(&runtime->scratch, cluster, node, runtime->unix_now))
            continue;
        count++;
        example = node;
    }
    if (example && *gauge == 0) {
        const char *pool = name_of(cluster, cluster->pools.at[example->pool].name),
                   *message =
                       arena_format(&runtime->scratch,
                                    "Node %s was drifted as soon as it was launched. Such nodes "
                                    "are not replaced for now, as the next would be no better.",
                                    name_of(cluster, example->name));
        LOG(runtime->log, LOG_WARN, "new nodes are drifted", "pool", pool, "why", message);
        api_event(&runtime->api, cache_find(&runtime->cache, KIND_POOL, pool), EVENT_WARNING,
                  "NewNodesDrifted", message);
    }
    *gauge = (double)count;
}

/* A dry run would only say the same again. */
static double churn_interval(const struct consolidator *consolidator)
{
    const double seconds = consolidator->last_seconds;
    if (api_is_read_only(&consolidator->runtime->api))
        return MAX(LONGEST_CHURN_INTERVAL, seconds / MOST_TIME_SHARE);
    return MAX(MIN(MAX(seconds / TIME_SHARE,
                       MIN(CHURN_INTERVAL, consolidator->runtime->options->quiet_time)),
                   LONGEST_CHURN_INTERVAL),
               seconds / MOST_TIME_SHARE);
}

static bool is_time(const struct consolidator *consolidator)
{
    const struct runtime *runtime = consolidator->runtime;
    const double quiet = runtime->options->quiet_time;
    if (forecast_has_churn(&runtime->forecast))
        return is_due(runtime,
                      consolidator->searched_at +
                          MAX(churn_interval(consolidator),
                              consolidator->active_at < consolidator->searched_at ? 2 * quiet : 0));
    if (consolidator->unsearched_since == 0)
        return false;
    if (runtime->now > consolidator->unsearched_since + MOST_QUIET_TIMES * quiet)
        return true;
    return is_due(runtime, consolidator->active_at + quiet) &&
           !runtime->state.pods_in[POD_RESERVED].len && !runtime->state.pods_in[POD_ACTIVE].len;
}

/* With churn, an action that has not begun is out of date by the next search. Returns whether there
 * are any, which end in the drainer's next turn. */
static bool supersede_queued_actions(struct runtime *runtime)
{
    bool any = false;
    EACH_IN (struct drain, drain, runtime->state.drains) {
        if (drain->is_started || drain->is_urgent || !forecast_has_churn(&runtime->forecast))
            continue;
        any = drain->is_superseded = true;
        drain_call_off(drain, NONE, "a newer plan takes its place");
    }
    return any;
}

/* An empty one may go at once, unless it is likely to be of use soon. The wait keeps Stowage from
 * undoing its own purchases. For another's it only gives the forecast time to notice churn. */
static bool is_new(const struct runtime *runtime, const struct machine *machine)
{
    if (machine_is_in_flight(machine))
        return true;
    if (!machine->has_expected && runtime->forecast.churn_time >= runtime->options->quiet_time)
        return runtime->now < MAX(machine->progress.adopted_at, machine->progress.ready_at) +
                                  ADOPTED_NODE_QUIET_TIMES * runtime->options->quiet_time;
    return machine->node &&
           (double)(runtime->unix_now - machine->created) <
               NEW_NODE_QUIET_TIMES * runtime->options->quiet_time &&
           (forecast_has_churn(&runtime->forecast) ||
            chars_equal(machine->bought_for, SPARE_ROOM) ||
            node_has_workload(machine->node, runtime->unix_now));
}

static void mark_new_nodes(const struct runtime *runtime, struct snapshot *snapshot)
{
    EACH_IN (const struct machine, machine, runtime->state.machines) {
        const uint32_t row =
            is_new(runtime, machine) ? snapshot_target_row(snapshot, machine->name) : NONE;
        if (row != NONE)
            snapshot->cluster.nodes.at[row].disruption.is_new = true;
    }
    /* Another autoscaler has bought it for pods that may not be there yet. */
    EACH (node, snapshot->cluster.nodes)
        node->disruption.is_new |=
            !runtime->options->provider &&
            (double)node->disruption.created >
                (double)runtime->unix_now - NEW_NODE_QUIET_TIMES * runtime->options->quiet_time;
}

static void start_search(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    struct snapshot *snapshot = &consolidator->search.snapshot;
    struct policy policy = policy_for_churn(&runtime->forecast, runtime->options);
    if (policy.has_churn)
        policy_shorten(&policy);
    policy.preempt = policy.launches_for_spare_room = false;
    policy.replace &= runtime->options->provider != PROVIDER_NONE;
    policy.only_stale = !runtime->options->consolidate;
    policy.proves_bound =
        !policy.has_churn || runtime->now >= consolidator->proved_at + LEAST_SEARCH_INTERVAL;
    /* The floor is proved for the types that the search considers, so none may be passed over. */
    policy.stranded_core_cost = policy.proves_bound ? 0 : policy.stranded_core_cost;
    consolidator->proved_at = policy.proves_bound ? runtime->now : consolidator->proved_at;
    consolidator->unsearched_since = 0;
    consolidator->searched_at = runtime->now;
    consolidator->search_at = runtime->now + LEAST_SEARCH_INTERVAL;
    snapshot_begin(snapshot, &runtime->state,
                   WITH_RESERVATIONS | WITH_ROOM_TO_COME | WITH_LAUNCHES | WITH_ALL_PODS |
                       (runtime->options->evicts_squatters ? WITH_SQUATTERS : 0));
    mark_new_nodes(runtime, snapshot);
    snapshot_add_spare_pods(snapshot, &runtime->forecast, SPARE_AFTER_DRAIN);
    snapshot_finish(snapshot);
    snapshot_describe_demand(snapshot, &runtime->forecast);
    search_start(&consolidator->search, runtime, policy);
}

void consolidator_tick(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    struct background_search *search = &consolidator->search;
    if (state_changed_since(&runtime->state, consolidator->seen,
                            CHANGE_ACTIVITY | CHANGE_OFFERINGS | CHANGE_BUFFERS) ||
        consolidator->active_at == 0) {
        consolidator->seen = runtime->state.changes.now;
        consolidator->active_at = runtime->now;
        if (consolidator->unsearched_since == 0)
            consolidator->unsearched_since = runtime->now;
    }
    if (search_has_plan(search, runtime)) {
        consolidator->search_at =
            runtime->now +
            MAX(MIN(LEAST_SEARCH_INTERVAL, 4 * runtime->options->quiet_time), 20 * search->seconds);
        consolidator->last_seconds = search->policy.is_brief ? search->seconds : 0;
        report(runtime, search);
        report_drift_from_birth(runtime, &search->snapshot.cluster);
        actions_submit(consolidator->pacing, search);
        deadlines_review(consolidator->pacing, &search->snapshot.cluster, &search->plan);
        search_clear(search);
    }
    if (consolidator->unsearched_since == 0 && runtime->now >= consolidator->search_at)
        consolidator->unsearched_since = runtime->now;
    if (!search->is_busy && is_time(consolidator) && !supersede_queued_actions(runtime))
        start_search(consolidator);
}
