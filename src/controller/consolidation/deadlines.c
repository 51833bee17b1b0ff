#include "controller/consolidation/deadlines.h"

#include "base/timestamp.h"
#include "controller/consolidation/sources.h"
#include "controller/events.h"
#include "controller/requests.h"

static void on_patched(void *context, const struct reply *reply)
{
    const struct runtime *runtime = context;
    if (!reply_is_ok(reply) && reply->status != 404)
        LOG(runtime->log, LOG_WARN, "cannot set or lift a drain's deadline", "node", reply->tag,
            "error", reply->problem);
}

/* 0 withdraws it. */
static void set_deadline(struct runtime *runtime, struct host *host, int64_t deadline)
{
    struct arena *arena = &runtime->scratch;
    const char *time = deadline ? timestamp_format(arena, deadline) : NULL;
    host->drain_deadline = deadline;
    host->is_interrupted &= !host->is_past_deadline;
    host->is_past_deadline = false;
    LOG(runtime->log, LOG_INFO, time ? "setting a drain's deadline" : "lifting a drain's deadline",
        "node", host->object.name, "deadline", time ? time : "none");
    if (time)
        event_emit(
            runtime, &host->object, EVENT_WARNING, "DrainDeadline",
            arena_format(arena,
                         "The node has expired or drifted. Its protected pods may stay until "
                         "%s, by its pool's terminationGracePeriod.",
                         time));
    send_about(
        runtime, &host->object, "",
        (struct call){.method = "PATCH",
                      .body = json_format(arena, "{'metadata':{'uid':%s,'annotations':{%s:%s}}}",
                                          host->object.uid, ANNOTATION_DRAIN_DEADLINE, time),
                      .on_reply = on_patched,
                      .context = runtime});
}

/* Whether a deadline is all that it would take to let the node go. */
static bool needs_deadline(const struct plan_node *verdict)
{
    EACH (hold, verdict->holds)
        if (!hold_ends_at_deadline(hold))
            return false;
    return !verdict->removed && verdict->holds.len;
}

static bool is_reprieved(const struct host *host, const struct plan_node *verdict)
{
    EACH (hold, verdict->holds)
        if (hold->reason == HOLD_NODE_DO_NOT_DISRUPT || hold->reason == HOLD_FOREIGN ||
            hold->reason == HOLD_SCALE_DOWN_DISABLED)
            return true;
    return host->drain_mark != DRAIN_NONE && !host->node.unschedulable;
}

static void review_node(struct runtime *runtime, struct host *host, const struct pool *pool,
                        const struct plan_node *verdict)
{
    const bool is_bounded =
        pool && pool->termination_grace != FOREVER && verdict->staleness != STALE_NOT;
    if (host->drain_deadline && (!is_bounded || is_reprieved(host, verdict))) {
        set_deadline(runtime, host, 0);
    } else if (host->drain_deadline) {
        host->is_past_deadline = runtime->unix_now >= host->drain_deadline;
        host->is_interrupted |= host->is_past_deadline;
    } else if (is_bounded && needs_deadline(verdict) &&
               budget_allows(runtime, host, DISRUPT_DRIFTED)) {
        /* A node may count as expired a while before it is, and the period runs from then. */
        const int64_t expiry = verdict->staleness == STALE_EXPIRED
                                   ? time_after(host->node.disruption.created, pool->expire_after)
                                   : 0;
        set_deadline(runtime, host,
                     time_after(MAX(runtime->unix_now, expiry), pool->termination_grace));
    }
}

void deadlines_review(struct runtime *runtime, const struct cluster *cluster,
                      const struct plan *plan)
{
    for (size_t n = 0; n < plan->nodes_before && !runtime->options->dry_run; n++) {
        const uint32_t pool = cluster->nodes.at[n].pool;
        struct host *host = mirror_find(&runtime->mirror, KIND_NODE, plan->nodes.at[n].name, 0);
        if (host_exists(host) && host->machine && host->machine->phase == MACHINE_READY &&
            !host->is_source)
            review_node(runtime, host, pool == NONE ? NULL : &cluster->pools.at[pool],
                        &plan->nodes.at[n]);
    }
}
