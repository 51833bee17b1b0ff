#include "controller/scheduling/round.h"

#include "controller/mirror/pods.h"
#include "controller/mirror/view.h"
#include "controller/scheduling/preemption.h"
#include "planner/planner.h"

/* A parked pod is tried again this often even if nothing seems to have changed, in seconds. */
#define RETRY_INTERVAL 60.0

struct policy round_policy(const struct runtime *runtime)
{
    struct policy policy = runtime->options->policy;
    policy.now = runtime->unix_now;
    policy.effort = EFFORT_FAST;
    policy.launch = policy.consolidate = policy.preempt = false;
    return policy;
}

static void park(struct runtime *runtime, struct pod_record *record)
{
    pod_set_state(&runtime->mirror, record, POD_PARKED);
    record->progress.wake_at = runtime->now + RETRY_INTERVAL;
    record->progress.may_preempt = false;
    withdraw_nomination(runtime, record);
}

static const char *why_unsupported(const struct pod_record *record)
{
    if (record->object.fault)
        return record->object.fault;
    return record->pod.device_claims.len ? "Stowage does not schedule pods that have "
                                           "resourceClaims: give this one another schedulerName."
                                         : NULL;
}

static int32_t lowest_priority(const struct mirror *mirror)
{
    int32_t lowest = INT32_MAX;
    EACH_IN (const struct kin, kin, mirror->kins)
        lowest = MIN(lowest, ((const struct pod_record *)chain_first(&kin->pods))->pod.priority);
    EACH_IN (const struct promise, promise, mirror->promises)
        lowest = MIN(lowest, promise->serial ? promise->pod->priority : INT32_MAX);
    return lowest;
}

/* With a provider, a pod preempts only once no node can be launched for it. */
static bool may_preempt(const struct runtime *runtime, const struct pod_record *record)
{
    return runtime->options->policy.preempt &&
           (record->progress.may_preempt || !pod_is_bought_for(&runtime->mirror, record));
}

static void apply_steps(struct runtime *runtime, struct conditions *conditions,
                        const struct view *view, const struct plan *plan)
{
    bool *has_victims = NEW_ARRAY(&runtime->scratch, bool, view->cluster.nodes.len);
    EACH (step, plan->steps) {
        struct pod_record *record = step->pod == NONE ? NULL : view_record(view, step->pod);
        if (record && step->op == STEP_PREEMPT) {
            has_victims[step->node] |= record->host != NULL;
            preempt_victim(runtime, record, view_record(view, step->preemptor));
        } else if (record && step->op == STEP_BIND &&
                   view->rows.at[step->pod].kind == ROW_CANDIDATE) {
            const char *node = view_node_name(view, step->node);
            pod_promise(&runtime->mirror, record, node);
            if (!has_victims[step->node])
                continue;
            nominate(runtime, record, node);
            conditions_report(conditions, record, REASON_AWAITING_NODE,
                              arena_format(&runtime->scratch,
                                           "Waiting for preempted pods to leave node %s.", node));
        }
    }
}

/* A pod that could preempt stays fresh, unless this round `preempts`. */
static void park_unplaced(struct runtime *runtime, struct conditions *conditions,
                          const struct view *view, const struct plan *plan, bool preempts)
{
    const int32_t lowest =
        plan->unplaced.len && !preempts ? lowest_priority(&runtime->mirror) : INT32_MAX;
    EACH (unplaced, plan->unplaced) {
        struct pod_record *record = view->rows.at[unplaced->pod].kind == ROW_CANDIDATE
                                        ? view_record(view, unplaced->pod)
                                        : NULL;
        if (!record || (record->pod.priority > lowest && may_preempt(runtime, record)))
            continue;
        park(runtime, record);
        if (!pod_is_bought_for(&runtime->mirror, record))
            conditions_report(conditions, record, REASON_UNSCHEDULABLE, unplaced->message);
    }
}

static void plan_fresh_pods(struct runtime *runtime, struct conditions *conditions, bool preempts)
{
    struct mirror *mirror = &runtime->mirror;
    struct policy policy = round_policy(runtime);
    struct view view;
    struct plan plan;
    struct error err;
    policy.preempt = preempts;
    view_begin(&view, mirror, VIEW_PROMISES | (preempts ? VIEW_ALL_PODS : 0));
    EACH_IN (const struct pod_record, record, mirror->pods_in[POD_FRESH])
        view_add_candidate(&view, &record->pod, record->object.serial);
    view_finish(&view);
    if (view_resolve(&view, &err)) {
        make_plan(&view.cluster, &policy, &view.cluster.arena, &plan);
        apply_steps(runtime, conditions, &view, &plan);
        park_unplaced(runtime, conditions, &view, &plan, preempts);
    } else {
        LOG(runtime->log, LOG_ERROR, "cannot plan", "error", err.message);
        EACH_IN (struct pod_record, record, mirror->pods_in[POD_FRESH])
            park(runtime, record);
    }
    view_free(&view);
}

void round_plan(struct runtime *runtime, struct conditions *conditions)
{
    const struct chain *fresh = &runtime->mirror.pods_in[POD_FRESH];
    EACH_IN (struct pod_record, record, *fresh) {
        const char *reason = why_unsupported(record);
        if (!reason)
            continue;
        pod_set_state(&runtime->mirror, record, POD_ASIDE);
        conditions_report(conditions, record, REASON_ERROR, reason);
    }
    runtime->metrics->counters[COUNT_ROUNDS]++;
    if (fresh->len)
        plan_fresh_pods(runtime, conditions, false);
    /* Only this needs every pod, as any of them may be a victim. */
    if (fresh->len)
        plan_fresh_pods(runtime, conditions, true);
}
