/* A workload stands for the replicas that the input lacks. */
#include "support/clusters.h"

#define TEMPLATE "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app}]}}"
#define WORKLOAD(kind, metadata, spec)                                                             \
    OBJECT(kind, metadata, "spec: {selector: {matchLabels: {app: web}}, " TEMPLATE ", " spec "}")
#define DEPLOYMENT(spec) WORKLOAD("Deployment", "name: web", spec)
#define STATEFUL_SET(spec) WORKLOAD("StatefulSet", "name: db", spec)
#define JOB(spec, status)                                                                          \
    OBJECT("Job", "name: sum", "spec: {" TEMPLATE ", " spec "}, status: {" status "}")

#define OWNER(kind, name) "ownerReferences: [{kind: " kind ", name: " name ", controller: true}]"
#define OF_WEB "labels: {app: web, pod-template-hash: abc}, " OWNER("ReplicaSet", "web-abc")
#define WEB_SET(spec) WORKLOAD("ReplicaSet", "name: web-abc, " OWNER("Deployment", "web"), spec)
#define RUNNING(name, metadata) POD("name: " name ", " metadata, "nodeName: a")
#define DB(ordinal) RUNNING("db-" ordinal, OWNER("StatefulSet", "db"))
#define FAILED(name, metadata)                                                                     \
    OBJECT("Pod", "name: " name ", " metadata,                                                     \
           "spec: {containers: [], nodeName: a}, status: {phase: Failed}")

static const object_list one_node = {NODE("a", "", "")};

/* The pods that count; a pending one is marked with "+". */
static const char *view_pods(struct arena *arena, const struct cluster *cluster)
{
    phrase_vec names = {0};
    EACH (pod, cluster->pods)
        if (!pod->ignored)
            PUSH(arena, names,
                 arena_format(arena, "%s%s", pod_is_pending(pod) ? "+" : "",
                              name_of(cluster, pod->key.name)));
    return sorted_list(arena, names);
}

static void test_deployments(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"a manifest stands for all its replicas", {DEPLOYMENT("replicas: 2")}, "+web-1, +web-2"},
        {"one by default", {DEPLOYMENT("")}, "+web-1"},
        {"or none", {DEPLOYMENT("replicas: 0")}, ""},
        {"a manifest given twice is one",
         {DEPLOYMENT("replicas: 3"), DEPLOYMENT("replicas: 1")},
         "+web-1"},
        {"its ReplicaSet adds none",
         {WEB_SET("replicas: 2"), DEPLOYMENT("replicas: 2")},
         "+web-1, +web-2"},
        {"a ReplicaSet counts if its Deployment is absent", {WEB_SET("replicas: 1")}, "+web-abc-1"},
        {"running and pending pods both count",
         {DEPLOYMENT("replicas: 3"), WEB_SET("replicas: 3"), RUNNING("one", OF_WEB),
          POD("name: two, " OF_WEB, "")},
         "+two, +web-1, one"},
        {"even without their ReplicaSet",
         {DEPLOYMENT("replicas: 2"), RUNNING("one", OF_WEB)},
         "+web-1, one"},
        {"a surge is left alone",
         {DEPLOYMENT("replicas: 1"), RUNNING("one", OF_WEB), RUNNING("two", OF_WEB)},
         "one, two"},
        {"a failed pod is replaced", {DEPLOYMENT(""), FAILED("one", OF_WEB)}, "+web-1"},
        {"so is a terminating one, which stays",
         {DEPLOYMENT(""), RUNNING("one", OF_WEB ", " DELETED)},
         "+web-1, one"},
        {"another namespace's pods do not count",
         {DEPLOYMENT(""), RUNNING("one", "namespace: shop, " OF_WEB)},
         "+web-1, one"},
        {"nor another controller's",
         {DEPLOYMENT(""), RUNNING("one", "labels: {app: web}, " OWNER("Job", "web"))},
         "+web-1, one"},
        {"a new pod takes no other's name",
         {DEPLOYMENT(""), RUNNING("web-1", "")},
         "+web-2, web-1"},
        {"a ReplicaSet adopts the orphans that it selects",
         {WORKLOAD("ReplicaSet", "name: web", ""), RUNNING("one", "labels: {app: web}")},
         "one"},
        {"a ReplicationController's selector is a plain map",
         {OBJECT("ReplicationController", "name: old",
                 "spec: {selector: {app: web}, " TEMPLATE "}"),
          RUNNING("one", "labels: {app: web}")},
         "one"},
        {"a workload that is being deleted wants none",
         {WORKLOAD("Deployment", "name: web, " DELETED, "")},
         ""},
    };
    expect_views(bench, one_node, rows, ARRAY_LEN(rows), view_pods);
}

static void test_stateful_sets(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"ordinals start at 0", {STATEFUL_SET("replicas: 2")}, "+db-0, +db-1"},
        {"or where the set says",
         {STATEFUL_SET("replicas: 2, ordinals: {start: 5}")},
         "+db-5, +db-6"},
        {"a gap is filled", {STATEFUL_SET("replicas: 3"), DB("0"), DB("2")}, "+db-1, db-0, db-2"},
        {"a pod beyond the last ordinal fills no gap",
         {STATEFUL_SET("replicas: 2"), DB("0"), DB("4")},
         "+db-1, db-0..."},
        {"a failed pod returns under its name",
         {STATEFUL_SET(""), FAILED("db-0", OWNER("StatefulSet", "db"))},
         "+db-0"},
        {"a terminating pod is waited for",
         {STATEFUL_SET(""), RUNNING("db-0", OWNER("StatefulSet", "db") ", " DELETED)},
         "db-0"},
    };
    expect_views(bench, one_node, rows, ARRAY_LEN(rows), view_pods);
}

static void test_jobs(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"one pod at a time by default", {JOB("completions: 9", "")}, "+sum-1"},
        {"or as many as its parallelism", {JOB("parallelism: 2", "")}, "+sum-1, +sum-2"},
        {"but no more than the completions left",
         {JOB("parallelism: 5, completions: 9", "succeeded: 7")},
         "+sum-1, +sum-2"},
        {"its own pods count",
         {JOB("parallelism: 2", ""), RUNNING("one", OWNER("Job", "sum"))},
         "+sum-1, one"},
        {"a work queue starts none after a success", {JOB("parallelism: 3", "succeeded: 1")}, ""},
        {"a suspended Job starts none", {JOB("suspend: true", "")}, ""},
        {"nor a complete one", {JOB("", "conditions: [{type: Complete, status: 'True'}]")}, ""},
        {"nor a failed one", {JOB("", "conditions: [{type: Failed, status: 'True'}]")}, ""},
        {"a false condition says nothing",
         {JOB("", "conditions: [{type: Failed, status: 'False'}]")},
         "+sum-1"},
    };
    expect_views(bench, one_node, rows, ARRAY_LEN(rows), view_pods);
}

static void test_scale(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"up",
         {DEPLOYMENT(""), RUNNING("one", OF_WEB), "--scale deploy/default/web=3"},
         "+web-1, +web-2, one"},
        {"up, from pods alone",
         {RUNNING("one", OF_WEB), "--scale deploy/default/web=2"},
         "+web-1, one"},
        {"to zero", {DEPLOYMENT(""), RUNNING("one", OF_WEB), "--scale deploy/default/web=0"}, ""},
        {"down, pending pods go first",
         {DEPLOYMENT("replicas: 2"), POD("name: one, " CREATED ", " OF_WEB, ""),
          RUNNING("two", "creationTimestamp: '2025-01-01T00:00:00Z', " OF_WEB),
          "--scale deploy/default/web=1"},
         "two"},
        {"and then the youngest",
         {DEPLOYMENT("replicas: 2"),
          RUNNING("young", "creationTimestamp: '2025-01-01T00:00:00Z', " OF_WEB),
          RUNNING("old", CREATED ", " OF_WEB), "--scale deploy/default/web=1"},
         "old"},
        {"a StatefulSet loses its highest ordinals",
         {STATEFUL_SET("replicas: 11"), DB("10"), DB("0"), DB("2"), DB("1"),
          "--scale sts/default/db=3"},
         "db-0, db-1, db-2"},
        {"even if a lower one is missing",
         {STATEFUL_SET("replicas: 3"), DB("0"), DB("2"), "--scale sts/default/db=2"},
         "+db-1, db-0"},
        {"kubectl's spelling, in the default namespace",
         {DEPLOYMENT(""), "--scale deployments.apps/web=2"},
         "+web-1, +web-2"},
        {"the workload must exist",
         {DEPLOYMENT(""), "--scale deploy/shop/web=2"},
         "error: ...Deployment shop/web..."},
        {"a Deployment's ReplicaSet cannot be scaled",
         {DEPLOYMENT(""), WEB_SET(""), "--scale rs/default/web-abc=2"},
         "error: ...belongs to Deployment web..."},
        {"nor can a DaemonSet",
         {"--scale ds/default/web=2"},
         "error: expected KIND/NAMESPACE/NAME=N..."},
        {"the count is needed",
         {"--scale deploy/default/web"},
         "error: expected KIND/NAMESPACE/NAME=N..."},
        {"and is not negative",
         {"--scale deploy/default/web=-1"},
         "error: ...must be from 0 to..."},
    };
    expect_views(bench, one_node, rows, ARRAY_LEN(rows), view_pods);
}

static const char *view_labels(struct arena *arena, const struct cluster *cluster)
{
    phrase_vec labels = {0};
    EACH (label, LAST(cluster->pods).labels)
        PUSH(arena, labels,
             arena_format(arena, "%s=%s", name_of(cluster, label->key),
                          name_of(cluster, label->value)));
    return sorted_list(arena, labels);
}

static void test_labels_of_new_pods(struct bench *bench)
{
    static const struct cluster_row rows[] = {
        {"they have the template's", {DEPLOYMENT("")}, "app=web..."},
        {"a Job's are labelled with its name",
         {JOB("", "")},
         "app=web, ...batch.kubernetes.io/job-name=sum, ...job-name=sum"},
    };
    expect_views(bench, NULL, rows, ARRAY_LEN(rows), view_labels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_deployments), TEST(test_stateful_sets),      TEST(test_jobs),
        TEST(test_scale),       TEST(test_labels_of_new_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
