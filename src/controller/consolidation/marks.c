#include "controller/consolidation/marks.h"

#include "controller/consolidation/moves.h"
#include "controller/requests.h"

#define RETRY_AFTER 1.0

static void on_patched(void *context, const struct reply *reply)
{
    const struct runtime *runtime = context;
    if (!reply_is_ok(reply) && reply->status != 409 && reply->status != 404)
        LOG(runtime->log, LOG_WARN, "cannot set or lift a drain's mark", "object", reply->tag,
            "error", reply->problem);
}

static void patch(struct runtime *runtime, const struct object *object, const char *body)
{
    send_about(
        runtime, object, "",
        (struct call){.method = "PATCH", .body = body, .on_reply = on_patched, .context = runtime});
}

/* No pod may arrive that would have less than the whole grace period. */
static bool wants_cordon(const struct host *host)
{
    return host->wants_cordon || (host->drain_deadline && host->machine);
}

/* The annotation tells our cordon from an administrator's, which stays. */
static void patch_cordon(struct runtime *runtime, const struct host *host)
{
    const char *mark = arena_format(&runtime->scratch, "%s,%s",
                                    host->node.unschedulable ? "was-cordoned" : "cordoned",
                                    runtime->options->scheduler_name);
    const bool stays_cordoned =
        wants_cordon(host) || (host->drain_mark == DRAIN_WAS_CORDONED && host->node.unschedulable);
    LOG(runtime->log, LOG_INFO, wants_cordon(host) ? "cordoning" : "uncordoning", "node",
        host->object.name);
    patch(runtime, &host->object,
          json_format(&runtime->scratch,
                      "{'metadata':{'resourceVersion':%s,'annotations':{%s:%s}},'spec':{'"
                      "unschedulable':%-s}}",
                      host->object.version, ANNOTATION_DRAIN, wants_cordon(host) ? mark : NULL,
                      stays_cordoned ? "true" : "null"));
}

bool marks_tick(struct drains *drains)
{
    struct runtime *runtime = drains->runtime;
    bool any = false;
    EACH_IN (struct host, host, runtime->mirror.objects[KIND_NODE]) {
        if (!host->object.json || wants_cordon(host) == (host->drain_mark != DRAIN_NONE) ||
            machine_is_leaving(host->machine))
            continue;
        any = true;
        if (!is_due(runtime, host->patch_after))
            continue;
        host->patch_after = runtime->now + RETRY_AFTER;
        patch_cordon(runtime, host);
    }
    EACH_IN (struct pod_record, record, runtime->mirror.surged) {
        /* A pod on a node that is not ours may be another Stowage's to give back. */
        if (record->pod.terminating || moves_surge_pod(drains, record) ||
            !(record->is_ours || (record->host && record->host->machine)))
            continue;
        any = true;
        if (!is_due(runtime, record->progress.rest_until))
            continue;
        record->progress.rest_until = runtime->now + RETRY_AFTER;
        LOG(runtime->log, LOG_INFO, "giving a pod back to its ReplicaSet", "pod",
            record->object.key);
        patch(
            runtime, &record->object,
            json_format(
                &runtime->scratch,
                "{'metadata':{'uid':%s,'labels':{'pod-template-hash':%s},'annotations':{%s:null}}}",
                record->object.uid, record->surged_from, ANNOTATION_SURGED));
    }
    return any;
}
