#include "controller/consolidation/consolidator.h"

#include "controller/consolidation/deadlines.h"
#include "controller/mirror/pods.h"

/* A cluster that never settles is searched after this many quiet times all the same. */
#define MOST_QUIET_TIMES 20
#define LEAST_SEARCH_INTERVAL 60.0

enum {
    MOST_ACTIONS = 1000
};

struct translator {
    struct runtime *runtime;
    const struct view *view;
    const struct plan *plan;
    uint32_t *order_of;  /* by plan node, within its drain */
    const char **places; /* by plan node: the machine of a launch */
};

static enum disruption_reason reason_for(const struct plan_node *node)
{
    if (node->staleness != STALE_NOT)
        return DISRUPT_DRIFTED;
    return node->was_empty ? DISRUPT_EMPTY : DISRUPT_UNDERUTILIZED;
}

/* A pod that has gone since needs no move. */
static bool add_move(const struct translator *translator, struct drain *drain,
                     const struct step *step)
{
    const struct pod_record *record = view_record(translator->view, step->pod);
    const struct plan_node *target = &translator->plan->nodes.at[step->node];
    const uint32_t order = target->pool ? translator->order_of[step->node] : NONE;
    if (!record || record->pod.terminating)
        return true;
    /* A dependent action may use a launch of an earlier one. */
    const char *to = translator->places[step->node] ? translator->places[step->node] : target->name;
    if (!drain_add_move(drain, &translator->runtime->mirror, record, to))
        return false;
    LAST(drain->moves).order =
        order < drain->orders.len && strcmp(drain->orders.at[order].order.name, to) == 0 ? order
                                                                                         : NONE;
    const struct pod *pod = &translator->view->cluster.pods.at[step->pod];
    LAST(drain->moves).surges = pod->disruption.marks & MARK_SURGES;
    LAST(drain->moves).has_budget = pod->budgets.len;
    return true;
}

static bool removes_drifted_node(const struct plan *plan, uint32_t action)
{
    EACH (step, plan->steps)
        if (step->action == action && step->op == STEP_CORDON &&
            plan->nodes.at[step->node].staleness == STALE_DRIFTED)
            return true;
    return false;
}

static bool add_step(const struct translator *translator, struct drain *drain,
                     const struct step *step)
{
    struct runtime *runtime = translator->runtime;
    const struct plan_node *node = &translator->plan->nodes.at[step->node];
    if (step->op == STEP_MOVE)
        return add_move(translator, drain, step);
    if (step->op == STEP_LAUNCH) {
        const struct planned_launch launch = {
            .cluster = &translator->view->cluster,
            .plan = translator->plan,
            .node = node,
            .replaces_drifted = removes_drifted_node(translator->plan, step->action)};
        const struct order order = order_make(&drain->arena, runtime, &launch);
        translator->order_of[step->node] = (uint32_t)drain->orders.len;
        translator->places[step->node] = str_chars(&runtime->scratch, str_of(order.name));
        PUSH(&drain->arena, drain->orders, (struct drain_order){order, false});
    } else if (step->op == STEP_CORDON) {
        const uint32_t source = drain_add_source(drain, &runtime->mirror, node->name);
        if (source == NONE)
            return false;
        drain->sources.at[source].goes = true;
        drain->sources.at[source].reason = reason_for(node);
    }
    return true;
}

static bool can_carry_out(const struct runtime *runtime, const struct drain *drain,
                          const struct action *action)
{
    EACH (source, drain->sources) {
        const struct host *host = source_host(&runtime->mirror, source);
        const bool is_stale = source->goes && source->reason == DISRUPT_DRIFTED;
        if (!host || host->is_interrupted ||
            (source->has_foreign_pods && (!source->goes || (action->needs_scheduler && !is_stale))))
            return false;
    }
    return drain->sources.len;
}

static void adopt_plan(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    const struct plan *plan = &consolidator->worker.plan;
    const struct translator translator = {
        runtime, &consolidator->worker.view, plan,
        NEW_ARRAY(&runtime->scratch, uint32_t, plan->nodes.len),
        NEW_ARRAY(&runtime->scratch, const char *, plan->nodes.len)};
    bool any_left_out = false;
    for (size_t next = 0, index = 0; index < MIN(plan->actions.len, MOST_ACTIONS); index++) {
        const struct action *action = &plan->actions.at[index];
        struct drain *drain = drain_new(runtime->now);
        bool ok = !(action->dependent && any_left_out);
        drain->saving = action->saving;
        drain->is_dependent = action->dependent;
        for (; next < plan->steps.len && plan->steps.at[next].action == index; next++)
            ok = ok && add_step(&translator, drain, &plan->steps.at[next]);
        ok = ok && can_carry_out(runtime, drain, action);
        any_left_out |= !ok;
        if (ok && !runtime->options->dry_run) {
            drains_add(consolidator->drains, drain);
            continue;
        }
        LOG(runtime->log, ok ? LOG_INFO : LOG_DEBUG,
            ok ? "would carry out an action" : "an action is left out", "removals",
            decimal(runtime, action->removals), "evictions", decimal(runtime, action->evictions),
            "launches", decimal(runtime, action->launches), "saving",
            decimal(runtime, money_units(action->saving)));
        drain_free(drain);
    }
}

static void take_stock(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    struct worker *worker = &consolidator->worker;
    const struct plan *plan = &worker->plan;
    consolidator->search_at =
        runtime->now +
        MAX(MIN(LEAST_SEARCH_INTERVAL, 4 * runtime->options->quiet_time), 20 * worker->seconds);
    memset(runtime->metrics->blockers, 0, sizeof runtime->metrics->blockers);
    for (size_t n = 0; n < plan->nodes_before; n++) {
        const struct plan_node *node = &plan->nodes.at[n];
        if (!node->removed && node->holds.len)
            metrics_add_blocker(runtime->metrics,
                                hold_describe(&runtime->scratch, &worker->view.cluster,
                                              &worker->view.cluster.nodes.at[n], node->holds.at)
                                    .reason,
                                node->price);
    }
    runtime->metrics->counters[COUNT_SEARCHES]++;
    runtime->metrics->gauges[GAUGE_PLANNED_COST] = money_units(plan->cost_after);
    runtime->metrics->gauges[GAUGE_LOWER_BOUND] = money_units(plan->lower_bound);
    LOG(runtime->log, plan->actions.len ? LOG_INFO : LOG_DEBUG, "searched for a cheaper cluster",
        "cost", decimal(runtime, money_units(plan->cost_before)), "costAfter",
        decimal(runtime, money_units(plan->cost_after)), "actions",
        decimal(runtime, (double)plan->actions.len), "evictions", decimal(runtime, plan->evictions),
        "seconds", arena_format(&runtime->scratch, "%.2f", worker->seconds));
}

static bool is_settled(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    const struct mirror *mirror = &runtime->mirror;
    const double quiet = runtime->options->quiet_time;
    if (consolidator->unsearched_since > 0 &&
        runtime->now > consolidator->unsearched_since + MOST_QUIET_TIMES * quiet)
        return true;
    return is_due(runtime, consolidator->active_at + quiet) && !mirror->promises.len &&
           !mirror->pods_in[POD_FRESH].len;
}

static void start_search(struct consolidator *consolidator)
{
    struct runtime *runtime = consolidator->runtime;
    struct policy policy = runtime->options->policy;
    policy.preempt = false;
    policy.only_stale = !runtime->options->consolidate;
    policy.proves_bound = true;
    consolidator->unsearched_since = 0;
    consolidator->search_at = runtime->now + LEAST_SEARCH_INTERVAL;
    view_begin(&consolidator->worker.view, &runtime->mirror,
               VIEW_PROMISES | VIEW_LAUNCHES | VIEW_ALL_PODS);
    view_finish(&consolidator->worker.view);
    worker_start(&consolidator->worker, runtime, policy);
}

void consolidator_tick(struct consolidator *consolidator, bool may_search)
{
    struct runtime *runtime = consolidator->runtime;
    const struct epochs *epochs = &runtime->mirror.epochs;
    if (epochs->activity != consolidator->activity || epochs->supply != consolidator->supply ||
        consolidator->active_at == 0) {
        consolidator->activity = epochs->activity;
        consolidator->supply = epochs->supply;
        consolidator->active_at = runtime->now;
        if (consolidator->unsearched_since == 0)
            consolidator->unsearched_since = runtime->now;
    }
    if (worker_has_plan(&consolidator->worker, runtime)) {
        take_stock(consolidator);
        adopt_plan(consolidator);
        deadlines_review(runtime, &consolidator->worker.view.cluster, &consolidator->worker.plan);
        worker_clear(&consolidator->worker);
    }
    if (consolidator->unsearched_since == 0 && runtime->now >= consolidator->search_at)
        consolidator->unsearched_since = runtime->now;
    if (may_search && !consolidator->worker.is_busy && !drains_are_moving(consolidator->drains) &&
        consolidator->unsearched_since > 0 && is_settled(consolidator))
        start_search(consolidator);
}
