#include "controller/marking/prune.h"

#include "controller/kinds.h"
#include "controller/marking/node_patch.h"
#include "controller/webhook/registration.h"
#include "features/ledger.h"
#include "model/load.h"

/* A node needs up to three writes, and any of them may meet a conflict. */
enum {
    MOST_PASSES = 10
};

struct pruner {
    struct client *client;
    bool dry_run;
    struct prune_listener listener;
    struct cluster cluster;
    struct interner told;
    struct arena scratch;
    size_t writes; /* of this pass */
    struct error *err;
    bool failed;
};

static void tell(struct pruner *pruner, const char *kind, const char *name)
{
    const char *both = arena_format(&pruner->scratch, "%s/%s", kind, name);
    uint32_t id;
    if (intern_new(&pruner->told, both, strlen(both), &id))
        pruner->listener.pruned(pruner->listener.context, kind, name);
}

static void on_written(void *context, const struct reply *reply)
{
    struct pruner *pruner = context;
    if (!reply_is_ok(reply) && reply->status != 409 && reply->status != 404 && !pruner->failed)
        pruner->failed = !error_set(pruner->err, "%s: %s", reply->tag, reply->problem);
}

static void patch(struct pruner *pruner, const struct informer *informer,
                  const struct value *object, struct node_patch change)
{
    struct arena *arena = &pruner->scratch;
    const char *name = str_chars(arena, str_at(object, "metadata.name"));
    tell(pruner, informer->resource->kind, name);
    if (pruner->dry_run)
        return;
    pruner->writes++;
    client_send(
        pruner->client,
        &(struct call){.method = "PATCH",
                       .path = arena_format(arena, "%s%s",
                                            resource_path(arena, informer->resource, NULL, name),
                                            change.subresource),
                       .body = change.body,
                       .urgency = URGENCY_NORMAL,
                       .on_reply = on_written,
                       .context = pruner,
                       .tag = name});
}

/* NULL if it has neither a hold nor a cordon of ours. */
static const char *release_patch(struct arena *arena, const struct value *object)
{
    const struct str drain = annotation_of(object, ANNOTATION_DRAIN);
    const bool is_held = annotation_of(object, ANNOTATION_HOLD).len;
    if (!is_held && !drain.len)
        return NULL;
    return json_format(
        arena, "{'metadata':{'resourceVersion':%p,'annotations':{%s:null%-s}}%-s}",
        value_at(object, "metadata.resourceVersion"), ANNOTATION_DRAIN,
        is_held ? ",\"" ANNOTATION_HOLD "\":null,\"" ANNOTATION_DO_NOT_DISRUPT "\":null" : "",
        str_starts_with(drain, "cordoned") ? ",\"spec\":{\"unschedulable\":null}" : "");
}

/* NFD's records are ours only where we have kept them. */
static struct node_update undoing(struct pruner *pruner, const struct node *node)
{
    struct cluster *cluster = &pruner->cluster;
    const bool keeps_records = node_annotation(cluster, node, RECORD_KEEPER).len;
    struct node_update update =
        ledger_reconcile(cluster, &pruner->scratch, node,
                         keeps_records ? &(struct wanted){0} : NULL, &(taint_vec){0});
    update_annotation(cluster, &pruner->scratch, node, &update, RECORD_KEEPER, STR(""));
    return update;
}

static void on_object(void *context, const struct informer *informer, const struct value *object)
{
    struct pruner *pruner = context;
    struct arena *arena = &pruner->scratch;
    const char *release = release_patch(arena, object);
    struct node node;
    if (release) {
        patch(pruner, informer, object, (struct node_patch){"", release});
    } else if (kind_of(informer->resource) == KIND_NODE && !pruner->failed) {
        pruner->failed = !cluster_decode_node(&pruner->cluster, arena, object, &node, pruner->err);
        const struct node_update update = undoing(pruner, &node);
        if (!pruner->failed && !update_is_empty(&update))
            patch(pruner, informer, object,
                  node_patch_for(arena, &pruner->cluster, &update, object,
                                 str_chars(arena, str_at(object, "metadata.resourceVersion"))));
    }
    arena_reset(arena);
}

static void settle(const struct pruner *pruner)
{
    while (client_backlog(pruner->client, URGENCY_NORMAL))
        client_poll(pruner->client);
}

static void prune_kind(struct pruner *pruner, enum kind kind)
{
    for (size_t pass = 0; !pruner->failed; pass++) {
        struct informer informer = {.resource = kind_resource(kind),
                                    .client = pruner->client,
                                    .listener = {.changed = on_object, .context = pruner},
                                    .lists_only = true};
        pruner->writes = 0;
        while (informer.stage != INFORMER_DONE) {
            informer_tick(&informer);
            client_poll(pruner->client);
        }
        settle(pruner);
        if (informer.failure.message[0])
            pruner->failed =
                !error_set(pruner->err, "cannot %s: %s",
                           informer_right(&pruner->scratch, &informer), informer.failure.message);
        informer_free(&informer);
        if (!pruner->writes)
            break;
        if (pass == MOST_PASSES && !pruner->failed)
            pruner->failed =
                !error_set(pruner->err, "the marks keep coming back: stop stowage run first");
    }
}

static void on_webhook(void *context, const struct reply *reply)
{
    if (reply_is_ok(reply))
        tell(context, webhook_configurations.kind, WEBHOOK_NAME);
    on_written(context, reply);
}

bool prune_cluster(const struct kube_config *config, bool dry_run, struct prune_listener listener,
                   struct error *err)
{
    struct pruner pruner = {.client = client_new(config, (struct client_terms){.qps = 200,
                                                                               .read_only = dry_run,
                                                                               .may_interact = true,
                                                                               .stop_file = -1}),
                            .dry_run = dry_run,
                            .listener = listener,
                            .told.arena = &pruner.cluster.arena,
                            .err = err};
    cluster_init(&pruner.cluster);
    client_send(pruner.client,
                &(struct call){.method = dry_run ? NULL : "DELETE",
                               .path = resource_path(&pruner.scratch, &webhook_configurations, NULL,
                                                     WEBHOOK_NAME),
                               .urgency = URGENCY_NORMAL,
                               .on_reply = on_webhook,
                               .context = &pruner,
                               .tag = "the webhook"});
    settle(&pruner);
    prune_kind(&pruner, KIND_NODE_CLAIM);
    prune_kind(&pruner, KIND_NODE);
    client_free(pruner.client);
    cluster_free(&pruner.cluster);
    arena_free(&pruner.scratch);
    return !pruner.failed;
}
