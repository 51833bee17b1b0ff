/* A pod's effective requests. */
#include "support/clusters.h"

#define APP(resources) "{name: app, resources: {" resources "}}"
#define ASKS(requests) APP("requests: {" requests "}")
#define SIDECAR(requests)                                                                          \
    "{name: side, restartPolicy: Always, resources: {requests: {" requests "}}}"
#define SPEC(inits, apps, rest)                                                                    \
    OBJECT("Pod", "name: p",                                                                       \
           "spec: {initContainers: [" inits "], containers: [" apps "], " rest "}")
#define APPS(apps) SPEC("", apps, "")

static const char *view_requests(struct arena *arena, const struct cluster *cluster)
{
    return show_amounts(arena, cluster, subject_pod(cluster)->spec->requests);
}

static void test_containers(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"a pod without requests takes only its slot", {APPS("{name: app}")}, "pods=1"},
        {"app containers add up",
         {APPS(ASKS("cpu: 250m, memory: 1Ki") "," ASKS("cpu: 1"))},
         "cpu=1250, memory=1024, pods=1"},
        {"every kind of resource counts",
         {APPS(ASKS("ephemeral-storage: 1k, hugepages-2Mi: 2Mi, nvidia.com/gpu: 2"))},
         "ephemeral-storage=1000, hugepages-2Mi=2097152, nvidia.com/gpu=2, pods=1"},
        {"bare numbers are quantities",
         {APPS(ASKS("cpu: 0.1, memory: 129e6"))},
         "cpu=100, memory=129000000, pods=1"},
        {"space around a quantity is trimmed", {APPS(ASKS("cpu: '500m '"))}, "cpu=500, pods=1"},
        {"a limit stands in for a missing request",
         {APPS(APP("requests: {cpu: 1}, limits: {cpu: 2, nvidia.com/gpu: 1}"))},
         "cpu=1000, nvidia.com/gpu=1, pods=1"},
        {"but not for a request of zero",
         {APPS(APP("requests: {cpu: 0}, limits: {cpu: 2}"))},
         "pods=1"},
        {"an init container's limit stands in too",
         {SPEC(APP("limits: {cpu: 3}"), ASKS("cpu: 1"), "")},
         "cpu=3000, pods=1"},
        {"bytes are summed, then rounded",
         {APPS(ASKS("memory: 500m") "," ASKS("memory: 500m"))},
         "memory=1, pods=1"},
        {"and rounded up", {APPS(ASKS("memory: 1001m"))}, "memory=2, pods=1"},
        {"each entry is first rounded to a thousandth",
         {APPS(ASKS("cpu: 100u") "," ASKS("cpu: 100u"))},
         "cpu=2, pods=1"},
        {"init containers run one at a time",
         {SPEC(ASKS("cpu: 2") "," ASKS("cpu: 3"), ASKS("cpu: 1"), "")},
         "cpu=3000, pods=1"},
        {"the peak is taken resource by resource",
         {SPEC(ASKS("cpu: 2, memory: 1"), ASKS("cpu: 1, memory: 5"), "")},
         "cpu=2000, memory=5, pods=1"},
        {"sidecars run beside the app",
         {SPEC(SIDECAR("cpu: 1") "," SIDECAR("cpu: 2"), ASKS("cpu: 4"), "")},
         "cpu=7000, pods=1"},
        {"and beside a later init container",
         {SPEC(SIDECAR("cpu: 1") "," ASKS("cpu: 5"), ASKS("cpu: 2"), "")},
         "cpu=6000, pods=1"},
        {"but not beside an earlier one",
         {SPEC(ASKS("cpu: 5") "," SIDECAR("cpu: 1"), ASKS("cpu: 2"), "")},
         "cpu=5000, pods=1"},
        {"ephemeral containers add nothing",
         {SPEC("", ASKS("cpu: 1"), "ephemeralContainers: [" ASKS("cpu: 1") "]")},
         "cpu=1000, pods=1"},
        {"overhead is added to the peak",
         {SPEC(ASKS("cpu: 2"), ASKS("cpu: 1"), "overhead: {cpu: 250m, memory: 7}")},
         "cpu=2250, memory=7, pods=1"},
    };
    expect_views(bench, NULL, rows, ARRAY_LEN(rows), view_requests);
}

static void test_pod_level(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"a pod-level request replaces the containers' own",
         {SPEC("", ASKS("cpu: 1, memory: 5"), "resources: {requests: {cpu: 3}}")},
         "cpu=3000, memory=5, pods=1"},
        {"for huge pages too",
         {SPEC("", ASKS("hugepages-2Mi: 2Mi"), "resources: {requests: {hugepages-2Mi: 4Mi}}")},
         "hugepages-2Mi=4194304, pods=1"},
        {"but for no other resource",
         {SPEC("", ASKS("nvidia.com/gpu: 1"), "resources: {requests: {nvidia.com/gpu: 4}}")},
         "nvidia.com/gpu=1, pods=1"},
        {"overhead is added to it",
         {SPEC("", ASKS("cpu: 1"), "resources: {requests: {cpu: 3}}, overhead: {cpu: 100m}")},
         "cpu=3100, pods=1"},
        {"a limit stands in only where no container asks",
         {SPEC("", ASKS("cpu: 1"), "resources: {limits: {cpu: 4, memory: 9}}")},
         "cpu=1000, memory=9, pods=1"},
        {"a request wins over its limit",
         {SPEC("", "{name: app}", "resources: {requests: {cpu: 2}, limits: {cpu: 4}}")},
         "cpu=2000, pods=1"},
    };
    expect_views(bench, NULL, rows, ARRAY_LEN(rows), view_requests);
}

#define RESIZED(spec, status)                                                                      \
    OBJECT("Pod", "name: p",                                                                       \
           "spec: {containers: [" ASKS("cpu: 2") "], " spec "}, status: {" status "}")
#define RUNS_WITH(name, cpu, allocated)                                                            \
    "[{name: " name ", resources: {requests: {cpu: " cpu                                           \
    "}}, allocatedResources: {cpu: " allocated "}}]"
#define APP_RUNS_WITH(cpu, allocated) "containerStatuses: " RUNS_WITH("app", cpu, allocated)
#define WAITS(reason) ", conditions: [{type: PodResizePending, status: 'True', reason: " reason "}]"

static void test_resize(struct bench *bench)
{
    static const object_list common = {NODE("a", "", "")};
    static const struct cluster_row rows[] = {
        {"a shrinking container keeps what it runs with",
         {RESIZED("nodeName: a", APP_RUNS_WITH("3", "2"))},
         "cpu=3000, pods=1"},
        {"or what it was allocated",
         {RESIZED("nodeName: a", APP_RUNS_WITH("3", "4"))},
         "cpu=4000, pods=1"},
        {"a deferred growth counts already",
         {RESIZED("nodeName: a", APP_RUNS_WITH("1", "1") WAITS("Deferred"))},
         "cpu=2000, pods=1"},
        {"an infeasible one does not",
         {RESIZED("nodeName: a", APP_RUNS_WITH("1", "1") WAITS("Infeasible"))},
         "cpu=1000, pods=1"},
        {"a status is matched by name",
         {RESIZED("nodeName: a", "containerStatuses: " RUNS_WITH("other", "3", "3"))},
         "cpu=2000, pods=1"},
        {"a status without resources says nothing",
         {RESIZED("nodeName: a", "containerStatuses: [{name: app, allocatedResources: {cpu: 3}}]")},
         "cpu=2000, pods=1"},
        {"a sidecar is resized like an app",
         {RESIZED("nodeName: a, initContainers: [" SIDECAR("cpu: 1") "]",
                  "initContainerStatuses: " RUNS_WITH("side", "3", "3"))},
         "cpu=5000, pods=1"},
        {"a pod that shrinks as a whole keeps what it runs with",
         {RESIZED("nodeName: a, resources: {requests: {cpu: 2}}",
                  "resources: {requests: {cpu: 3}}")},
         "cpu=3000, pods=1"},
        {"and one that cannot grow as a whole has no more",
         {RESIZED("nodeName: a, resources: {requests: {cpu: 4}}",
                  "resources: {requests: {cpu: 3}}" WAITS("Infeasible"))},
         "cpu=3000, pods=1"},
        {"a pod without a node has only its spec",
         {RESIZED("", APP_RUNS_WITH("3", "3"))},
         "cpu=2000, pods=1"},
    };
    expect_views(bench, common, rows, ARRAY_LEN(rows), view_requests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_containers),
        TEST(test_pod_level),
        TEST(test_resize),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
