/* The mirror's sums and memory, under seeded streams of events. */
#include "base/rng.h"
#include "controller/mirror/view.h"
#include "support/bench.h"

enum {
    NODES = 5,
    PODS = 40
};

/* It must not move. */
struct stream {
    struct options options;
    struct log log;
    struct mirror mirror;
    struct json_reader reader;
    struct informer informers[KIND_COUNT];
    long long version;
};

static void stream_init(struct stream *stream)
{
    *stream =
        (struct stream){.options = options_default(), .log = {stderr, LOG_AS_TEXT, LOG_ERROR}};
    mirror_init(&stream->mirror, &stream->options, &stream->log);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        stream->informers[kind] = (struct informer){.resource = kind_resource(kind),
                                                    .listener = mirror_listener(&stream->mirror)};
}

/* A NULL `rest` deletes the object. */
static void send_event(struct stream *stream, enum kind kind, const char *name, const char *rest)
{
    struct arena arena = {0};
    const struct informer *informer = &stream->informers[kind];
    const char *json = json_format(
        &arena, "{'metadata':{'name':%s,'namespace':%s,'uid':%s,'resourceVersion':'%lld'}%-s}",
        name, kind == KIND_POD ? "default" : "", name, ++stream->version, rest ? rest : "");
    (rest ? informer->listener.changed : informer->listener.deleted)(
        &stream->mirror, informer, json_read(&stream->reader, str_of(json)));
    arena_free(&arena);
}

static const char *pod_on(struct arena *arena, uint32_t node, long long millicores)
{
    return json_format(
        arena,
        ",'spec':{'nodeName':'n%lld','containers':[{'resources':{'requests':{'cpu':'%lldm'}}}]}",
        (long long)node, millicores);
}

static void stream_free(struct stream *stream)
{
    mirror_free(&stream->mirror);
    json_reader_free(&stream->reader);
}

static void test_sums_follow_events_and_survive_compaction(struct bench *bench)
{
    struct arena *arena = &bench->arena;
    struct stream stream;
    struct rng rng = {7};
    int64_t requests[PODS] = {0}, wrong = 0;
    bool exists[NODES] = {0};
    stream_init(&stream);
    for (int step = 0; step < 3000; step++) {
        const uint32_t pod = rng_below(&rng, PODS), node = rng_below(&rng, NODES);
        requests[pod] = rng_chance(&rng, 0.4) ? 0 : 1 + rng_below(&rng, 500);
        send_event(&stream, KIND_POD, arena_format(arena, "p%u", pod),
                   requests[pod] ? pod_on(arena, pod % NODES, requests[pod]) : NULL);
        if (rng_chance(&rng, 0.1))
            send_event(&stream, KIND_NODE, arena_format(arena, "n%u", node),
                       (exists[node] = !exists[node])
                           ? json_format(arena, ",'status':{'allocatable':{'pods':9}}")
                           : NULL);
        if (rng_chance(&rng, 0.02))
            mirror_compact(&stream.mirror);
        struct view view;
        view_begin(&view, &stream.mirror, 0);
        view_finish(&view);
        const uint32_t row = view_place(&view, arena_format(arena, "n%u", node));
        int64_t sum = 0;
        for (size_t p = node; p < PODS; p += NODES)
            sum += requests[p];
        wrong += row == NONE ? exists[node]
                             : !exists[node] ||
                                   amount_of(view.cluster.nodes.at[row].unlisted, SYM_CPU) != sum;
        wrong += (int64_t)view.cluster.pods.len;
        view_free(&view);
    }
    expect_int(bench, "a view with no question lists no pod, and has each node's load", wrong, 0);
    stream_free(&stream);
}

static void test_what_has_gone_leaves_nothing_behind(struct bench *bench)
{
    struct stream stream;
    stream_init(&stream);
    for (uint32_t n = 0; n < 20000 && !mirror_is_bloated(&stream.mirror); n++) {
        const char *name = arena_format(&bench->arena, "p%u", n);
        send_event(&stream, KIND_POD, name, pod_on(&bench->arena, n, n));
        send_event(&stream, KIND_POD, name, NULL);
    }
    expect_true(bench, "garbage is noticed", mirror_is_bloated(&stream.mirror));
    mirror_compact(&stream.mirror);
    expect_int(bench, "no symbol stays", (int64_t)stream.mirror.cluster->symbols.keys.len,
               SYM_UNNAMED + 1);
    expect_int(bench, "no record stays",
               (int64_t)(stream.mirror.objects[KIND_NODE].len +
                         stream.mirror.objects[KIND_POD].len + stream.mirror.kins.len),
               0);
    stream_free(&stream);
}

static void test_only_a_whole_list_removes_anything(struct bench *bench)
{
    struct stream stream;
    struct informer *pods = &stream.informers[KIND_POD];
    stream_init(&stream);
    send_event(&stream, KIND_POD, "gone", pod_on(&bench->arena, 0, 1));
    pods->listing++;
    send_event(&stream, KIND_POD, "kept", pod_on(&bench->arena, 0, 1));
    expect_true(bench, "half a list removes nothing",
                mirror_find(&stream.mirror, KIND_POD, "default/gone", 0));
    pods->listener.listed(&stream.mirror, pods);
    expect_true(bench, "a whole one removes what it lacks",
                !mirror_find(&stream.mirror, KIND_POD, "default/gone", 0));
    expect_true(bench, "and keeps the rest",
                mirror_find(&stream.mirror, KIND_POD, "default/kept", 0));
    stream_free(&stream);
}

static void test_a_node_that_registers_again_is_another(struct bench *bench)
{
    struct stream stream;
    stream_init(&stream);
    send_event(&stream, KIND_NODE, "n0", "");
    send_event(&stream, KIND_POD, "lingers", pod_on(&bench->arena, 0, 1));
    const struct object *first = mirror_find(&stream.mirror, KIND_NODE, "n0", 0);
    const uint64_t serial = first->serial;
    send_event(&stream, KIND_NODE, "n0", NULL);
    send_event(&stream, KIND_NODE, "n0", "");
    expect_true(bench, "the name finds the new node",
                host_exists(mirror_find(&stream.mirror, KIND_NODE, "n0", 0)));
    expect_true(bench, "what was meant for the old one does not, though a pod outlived it",
                !mirror_find(&stream.mirror, KIND_NODE, "n0", serial));
    stream_free(&stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(test_sums_follow_events_and_survive_compaction),
                                       TEST(test_what_has_gone_leaves_nothing_behind),
                                       TEST(test_only_a_whole_list_removes_anything),
                                       TEST(test_a_node_that_registers_again_is_another)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
