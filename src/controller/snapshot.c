#include "controller/snapshot.h"

#include "controller/kinds.h"

struct snapshot {
    struct document_sink sink;
    struct informer informers[KIND_COUNT];
    struct error *err;
    bool failed;
    uint32_t listing[KIND_COUNT];
};

static void on_object(void *context, const struct informer *informer, const struct value *object)
{
    struct snapshot *snapshot = context;
    const struct document document = {object, informer->api_version,
                                      str_of(informer->resource->kind)};
    uint32_t *listing = &snapshot->listing[kind_of(informer->resource)];
    if (!snapshot->failed && *listing && *listing != informer->listing)
        snapshot->failed = !error_set(
            snapshot->err, "the list of %s expired before its last page was read: try again",
            informer->resource->plural);
    *listing = informer->listing;
    snapshot->failed = snapshot->failed ||
                       !snapshot->sink.accept(snapshot->sink.context, &document, snapshot->err);
}

bool snapshot_read(const struct kube_config *config, struct document_sink sink,
                   struct text *forgone, struct error *err)
{
    struct snapshot snapshot = {.sink = sink, .err = err};
    struct client *client = client_new(
        config, (struct client_terms){.read_only = true, .may_interact = true, .stop_file = -1});
    struct arena arena = {0};
    struct text missing = {.arena = &arena};
    /* One kind after another, so that the same cluster always gives the same plan. */
    for (enum kind kind = 0; kind < KIND_COUNT && !snapshot.failed; kind++) {
        struct informer *informer = &snapshot.informers[kind];
        *informer = (struct informer){.resource = kind_resource(kind),
                                      .client = client,
                                      .lists_only = true,
                                      .listener = {on_object, NULL, NULL, &snapshot}};
        while (kind_info(kind)->reader != IN_FILES && informer->stage != INFORMER_DONE &&
               !snapshot.failed) {
            informer_tick(informer);
            client_poll(client);
        }
        const bool is_excused =
            informer_is_excused(informer) ||
            (informer->failed_status == 403 && kind_info(kind)->traits & PLAN_MAY_BE_DENIED);
        if (informer->failure.message[0] && (is_excused || informer->failed_status == 403)) {
            struct text *rights = is_excused ? forgone : &missing;
            text_separate(rights, ", ");
            text_add(rights, str_of(informer_right(&arena, informer)));
        } else if (informer->failure.message[0]) {
            snapshot.failed = !error_set(err, "cannot %s: %s", informer_right(&arena, informer),
                                         informer->failure.message);
        }
    }
    client_free(client);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        informer_free(&snapshot.informers[kind]);
    if (missing.len && !snapshot.failed)
        snapshot.failed = !error_set(err, "these rights are missing, across all namespaces: %s",
                                     text_chars(&missing));
    arena_free(&arena);
    return !snapshot.failed || error_prefix(err, "%s", config->source);
}
