/* The rules that look at one node at a time. */
#include "support/verdicts.h"

#define TAINT(key, value, effect) "{key: " key ", value: '" value "', effect: " effect "},"
#define TAINTS(name, taints) NODE(name, "", "taints: [" taints "]")
#define TOLERATES(tolerations) PENDING("tolerations: [" tolerations "]")
#define GPU TAINTED("gpu", "t4")
#define NOT_READY "node.kubernetes.io/not-ready"

static void test_taints(struct bench *bench)
{
    static const object_list common = {TAINTS("a", TAINT("gpu", "t4", "NoSchedule")),
                                       TAINTS("b", TAINT("gpu", "t4", "NoExecute"))};
    static const struct verdict_row rows[] = {
        {"PreferNoSchedule alone does not repel",
         {PENDING(""), TAINTS("c", TAINT("gpu", "t4", "PreferNoSchedule"))},
         {GPU, GPU, FITS}},
        {"the operator defaults to Equal, and the effect to any",
         {TOLERATES("{key: gpu, value: t4}")},
         {FITS, FITS}},
        {"Equal needs the value",
         {TOLERATES("{key: gpu, operator: Equal, value: a100}")},
         {GPU, GPU}},
        {"no value equals only an empty one",
         {TOLERATES("{key: gpu}"), TAINTS("c", TAINT("gpu", "", "NoSchedule"))},
         {GPU, GPU, FITS}},
        {"Exists takes any value", {TOLERATES("{key: gpu, operator: Exists}")}, {FITS, FITS}},
        {"but needs the key", {TOLERATES("{key: spot, operator: Exists}")}, {GPU, GPU}},
        {"Exists without a key takes all", {TOLERATES("{operator: Exists}")}, {FITS, FITS}},
        {"a named effect must agree",
         {TOLERATES("{operator: Exists, effect: NoSchedule}")},
         {FITS, GPU}},
        {"tolerationSeconds plays no part",
         {TOLERATES("{operator: Exists, effect: NoExecute, tolerationSeconds: 0}")},
         {GPU, FITS}},
        {"an unknown operator takes none",
         {TOLERATES("{key: gpu, operator: In, value: t4}")},
         {GPU, GPU}},
        {"every taint needs a toleration",
         {TOLERATES("{key: gpu, value: t4}"),
          TAINTS("c", TAINT("gpu", "t4", "NoSchedule") TAINT("team", "red", "NoSchedule"))},
         {FITS, FITS, TAINTED("team", "red")}},
        {"admission lets a manifest bear NoExecute on an unready node",
         {PENDING(""), TAINTS("a", TAINT(NOT_READY, "", "NoSchedule")),
          TAINTS("b", TAINT(NOT_READY, "", "NoExecute"))},
         {TAINTED(NOT_READY, ""), FITS}},
        {"an admitted pod has only what it lists",
         {POD("name: p, " CREATED, ""), TAINTS("b", TAINT(NOT_READY, "", "NoExecute"))},
         {GPU, TAINTED(NOT_READY, "")}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

static void test_cordon(struct bench *bench)
{
    static const object_list common = {NODE("a", "", "unschedulable: true"),
                                       NODE("b", "", "unschedulable: false")};
    static const struct verdict_row rows[] = {
        {"a cordon repels", {PENDING("")}, {CORDONED, FITS}},
        {"unless its taint is tolerated",
         {TOLERATES("{key: node.kubernetes.io/unschedulable, operator: Exists}")},
         {FITS, FITS}},
        {"or every taint is", {TOLERATES("{operator: Exists}")}, {FITS, FITS}},
        {"the effect is NoSchedule",
         {TOLERATES("{operator: Exists, effect: NoExecute}")},
         {CORDONED, FITS}},
        {"a condition is no cordon",
         {PENDING(""),
          OBJECT("Node", "name: a",
                 "status: {allocatable: {pods: 1}, conditions: [{type: Ready, status: 'False'}]}")},
         {FITS, FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define IS(key, op, values) "{key: " key ", operator: " op ", values: [" values "]},"
#define TERM(expressions) "{matchExpressions: [" expressions "]},"
#define FIELD(key, op, values) "{matchFields: [" IS(key, op, values) "]},"
#define NEEDS(terms) PENDING(NODE_TERMS(terms))
#define NO NOT_SELECTED
#define NOT_NAMED "node(s) didn't satisfy plugin(s) [NodeAffinity]"

static void test_node_affinity(struct bench *bench)
{
    static const object_list common = {NODE("a", "disk: ssd, cores: '4'", ""),
                                       NODE("b", "disk: hdd, cores: '16'", ""), NODE("c", "", "")};
    static const struct verdict_row rows[] = {
        {"no selector takes all", {PENDING("affinity: {nodeAffinity: {}}")}, {FITS, FITS, FITS}},
        {"a selector needs the value", {PENDING("nodeSelector: {disk: ssd}")}, {FITS, NO, NO}},
        {"of every key", {PENDING("nodeSelector: {disk: ssd, cores: '16'}")}, {NO, NO, NO}},
        {"an empty value is not a missing one",
         {PENDING("nodeSelector: {disk: ''}"), NODE("a", "disk: ''", "")},
         {FITS, NO, NO}},
        {"In", {NEEDS(TERM(IS("disk", "In", "ssd, hdd")))}, {FITS, FITS, NO}},
        {"NotIn passes a missing label",
         {NEEDS(TERM(IS("disk", "NotIn", "ssd")))},
         {NO, FITS, FITS}},
        {"Exists", {NEEDS(TERM(IS("disk", "Exists", "")))}, {FITS, FITS, NO}},
        {"DoesNotExist", {NEEDS(TERM(IS("disk", "DoesNotExist", "")))}, {NO, NO, FITS}},
        {"Gt is strict and numeric", {NEEDS(TERM(IS("cores", "Gt", "'4'")))}, {NO, FITS, NO}},
        {"so is Lt", {NEEDS(TERM(IS("cores", "Lt", "'16'")))}, {FITS, NO, NO}},
        {"a word cannot be compared", {NEEDS(TERM(IS("disk", "Lt", "'9'")))}, {NO, NO, NO}},
        {"a term's expressions must all hold",
         {NEEDS(TERM(IS("disk", "Exists", "") IS("cores", "Gt", "'8'")))},
         {NO, FITS, NO}},
        {"one term is enough",
         {NEEDS(TERM(IS("disk", "In", "ssd")) TERM(IS("disk", "DoesNotExist", "")))},
         {FITS, NO, FITS}},
        {"selector and affinity must both hold",
         {PENDING("nodeSelector: {disk: hdd}, " NODE_TERMS(TERM(IS("disk", "In", "ssd"))))},
         {NO, NO, NO}},
        {"no terms match none", {NEEDS("")}, {NO, NO, NO}},
        {"nor does an empty term", {NEEDS("{}")}, {NO, NO, NO}},
        {"a malformed term fails alone",
         {NEEDS(TERM(IS("disk", "NotIn", "")) TERM(IS("disk", "In", "hdd")))},
         {NO, FITS, NO}},
        {"Exists with values is malformed",
         {NEEDS(TERM(IS("disk", "Exists", "ssd")))},
         {NO, NO, NO}},
        {"so is a negative bound", {NEEDS(TERM(IS("cores", "Gt", "'-1'")))}, {NO, NO, NO}},
        {"so is a value that no label could have",
         {NEEDS(TERM(IS("disk", "NotIn", "'ssd,hdd'")))},
         {NO, NO, NO}},
        {"pinning by name skips other nodes",
         {NEEDS(FIELD("metadata.name", "In", "a") FIELD("metadata.name", "In", "c"))},
         {FITS, NOT_NAMED, FITS}},
        {"unless some term is not pinned",
         {NEEDS(FIELD("metadata.name", "In", "a") TERM(IS("disk", "In", "hdd")))},
         {FITS, FITS, NO}},
        {"a pinned node must still match",
         {PENDING("nodeSelector: {disk: hdd}, " NODE_TERMS(FIELD("metadata.name", "In", "a")))},
         {NO, NOT_NAMED, NOT_NAMED}},
        {"a name may be excluded", {NEEDS(FIELD("metadata.name", "NotIn", "a"))}, {NO, FITS, FITS}},
        {"but only one at a time", {NEEDS(FIELD("metadata.name", "NotIn", "a, b"))}, {NO, NO, NO}},
        {"a preference refuses nothing",
         {PENDING("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "
                  "[{weight: 1, preference: " TERM(IS("disk", "In", "ssd")) "}]}}")},
         {FITS, FITS, FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define WITH_PORT(metadata, spec, port)                                                            \
    OBJECT("Pod", metadata, "spec: {containers: [{name: app, ports: [{" port "}]}], " spec "}")
#define HOLDS(port) WITH_PORT("name: holder", "nodeName: a", port)
#define OPENS(port) WITH_PORT("name: p", "", port)
#define INIT_PORT(policy)                                                                          \
    PENDING("initContainers: [{name: init, ports: [{hostPort: 80}], " policy "}]")
#define IN_USE "node(s) didn't have free ports for the requested pod ports"

static void test_host_ports(struct bench *bench)
{
    static const object_list common = {NODE("a", "", ""), NODE("b", "", ""), HOLDS("hostPort: 80")};
    static const struct verdict_row rows[] = {
        {"a port is held on one node", {OPENS("hostPort: 80")}, {IN_USE, FITS}},
        {"whatever the namespace",
         {WITH_PORT("name: p, namespace: shop", "", "hostPort: 80")},
         {IN_USE, FITS}},
        {"another number is free", {OPENS("hostPort: 81")}, {FITS, FITS}},
        {"so is another protocol", {OPENS("hostPort: 80, protocol: UDP")}, {FITS, FITS}},
        {"the default is TCP", {OPENS("hostPort: 80, protocol: TCP")}, {IN_USE, FITS}},
        {"a container port is not the host's", {OPENS("containerPort: 80")}, {FITS, FITS}},
        {"except on the host's network",
         {WITH_PORT("name: p", "hostNetwork: true", "containerPort: 80")},
         {IN_USE, FITS}},
        {"port 0 is no port", {HOLDS("hostPort: 0"), OPENS("hostPort: 0")}, {FITS, FITS}},
        {"a wildcard holds every address",
         {OPENS("hostPort: 80, hostIP: 10.0.0.1")},
         {IN_USE, FITS}},
        {"and needs every address",
         {HOLDS("hostPort: 80, hostIP: 10.0.0.1"), OPENS("hostPort: 80, hostIP: 0.0.0.0")},
         {IN_USE, FITS}},
        {"one address clashes with itself",
         {HOLDS("hostPort: 80, hostIP: 10.0.0.1"), OPENS("hostPort: 80, hostIP: 10.0.0.1")},
         {IN_USE, FITS}},
        {"and :: is just another address",
         {HOLDS("hostPort: 80, hostIP: 10.0.0.1"), OPENS("hostPort: 80, hostIP: '::'")},
         {FITS, FITS}},
        {"a sidecar's port counts", {INIT_PORT("restartPolicy: Always")}, {IN_USE, FITS}},
        {"an init container's does not", {INIT_PORT("")}, {FITS, FITS}},
        {"a terminating pod holds on",
         {WITH_PORT("name: holder, " DELETED, "nodeName: a", "hostPort: 80"),
          OPENS("hostPort: 80")},
         {IN_USE, FITS}},
        {"nodes that share a hostname label do not share ports",
         {NODE("b", HOST ": a", ""), OPENS("hostPort: 80")},
         {IN_USE, FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define SIZED(name, status) OBJECT("Node", "name: " name, "status: {" status "}")
#define USING(metadata, spec, requests, phase)                                                     \
    OBJECT("Pod", metadata,                                                                        \
           "spec: {containers: [{name: app, resources: {requests: {" requests "}}}], " spec        \
           "}, status: {phase: " phase "}")
#define USES(requests) USING("name: user", "nodeName: a", requests, "Running")
#define ASKS(requests) USING("name: p", "", requests, "Pending")

static void test_resources(struct bench *bench)
{
    static const object_list common = {
        SIZED("a", "allocatable: {cpu: 2, memory: 1Ki, pods: 2}"),
        SIZED("b", "allocatable: {cpu: 4, memory: 2Ki, pods: 2, nvidia.com/gpu: 1}")};
    static const struct verdict_row rows[] = {
        {"an exact fit fits", {ASKS("cpu: 2, memory: 1024")}, {FITS, FITS}},
        {"a millicore more does not", {ASKS("cpu: 2001m")}, {"Insufficient cpu", FITS}},
        {"nor a byte more", {ASKS("memory: 1025")}, {"Insufficient memory", FITS}},
        {"an absent resource is 0",
         {ASKS("nvidia.com/gpu: 1")},
         {"Insufficient nvidia.com/gpu", FITS}},
        {"every shortage is told",
         {ASKS("cpu: 3, memory: 2Ki, ephemeral-storage: 1")},
         {"Insufficient cpu, Insufficient ephemeral-storage, Insufficient memory",
          "Insufficient ephemeral-storage"}},
        {"a running pod takes room",
         {USES("cpu: 1500m"), ASKS("cpu: 1")},
         {"Insufficient cpu", FITS}},
        {"so does one that is bound and still pending",
         {USING("name: user", "nodeName: a", "cpu: 2", "Pending"), ASKS("cpu: 1")},
         {"Insufficient cpu", FITS}},
        {"so does a terminating one",
         {USING("name: user, " DELETED, "nodeName: a", "cpu: 2", "Running"), ASKS("cpu: 1")},
         {"Insufficient cpu", FITS}},
        {"a finished one does not",
         {USING("name: user", "nodeName: a", "cpu: 2", "Succeeded"), ASKS("cpu: 1")},
         {FITS, FITS}},
        {"a zero request fits an overcommitted node",
         {USES("cpu: 9"), ASKS("cpu: 0, memory: 1")},
         {FITS, FITS}},
        {"the last slot can be taken", {USES(""), ASKS("")}, {FITS, FITS}},
        {"but no more, even without requests",
         {USES(""), POD("name: other", "nodeName: a"), ASKS("")},
         {"Too many pods", FITS}},
        {"a DaemonSet's pod takes a slot",
         {USES(""),
          POD("name: agent, ownerReferences: [{kind: DaemonSet, name: logs, controller: true}]",
              "nodeName: a"),
          ASKS("cpu: 3")},
         {"Insufficient cpu, Too many pods", FITS}},
        {"a node that states no slots has none",
         {SIZED("a", "allocatable: {cpu: 2}"), ASKS("")},
         {"Too many pods", FITS}},
        {"allocatable counts, and defaults to capacity",
         {SIZED("a", "capacity: {cpu: 4, pods: 1}, allocatable: {cpu: 3, pods: 1}"),
          SIZED("b", "capacity: {cpu: 4, pods: 1}"), ASKS("cpu: 4")},
         {"Insufficient cpu", FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define VOLUME(name, spec) OBJECT("PersistentVolume", "name: " name, "spec: {" spec "}")
#define VOLUME_AT(name, terms)                                                                     \
    VOLUME(name, "nodeAffinity: {required: {nodeSelectorTerms: [" terms "]}}")
#define CLAIM(metadata, volume)                                                                    \
    OBJECT("PersistentVolumeClaim",                                                                \
           metadata ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}",                     \
           "spec: {volumeName: " volume "}, status: {phase: Bound}")
#define MOUNT(claim) "{name: " claim ", persistentVolumeClaim: {claimName: " claim "}},"
#define MOUNTS(mounts) PENDING("volumes: [" mounts "]")
#define OUT_OF_REACH "node(s) didn't match PersistentVolume's node affinity"

static void test_bound_volumes(struct bench *bench)
{
    static const object_list common = {
        NODE("a", ZONE ": east", ""), NODE("b", ZONE ": west", ""),
        NODE("c", ZONE ": west", ""), VOLUME_AT("disk", TERM(IS(ZONE, "In", "west"))),
        CLAIM("name: data", "disk"),  MOUNTS(MOUNT("data"))};
    static const struct verdict_row rows[] = {
        {"a volume ties its pod to a zone", {0}, {OUT_OF_REACH, FITS, FITS}},
        {"one without affinity does not", {VOLUME("disk", "")}, {FITS, FITS, FITS}},
        {"one term is enough",
         {VOLUME_AT("disk", TERM(IS(HOST, "In", "a")) TERM(IS(HOST, "In", "c")))},
         {FITS, OUT_OF_REACH, FITS}},
        {"every volume must be in reach",
         {VOLUME_AT("other", TERM(IS(HOST, "In", "a, b"))), CLAIM("name: logs", "other"),
          MOUNTS(MOUNT("data") MOUNT("logs"))},
         {OUT_OF_REACH, FITS, OUT_OF_REACH}},
        {"a claim is sought in the pod's namespace",
         {VOLUME("other", ""), CLAIM("name: data, namespace: shop", "other")},
         {OUT_OF_REACH, FITS, FITS}},
        {"matchFields always passes",
         {VOLUME_AT("disk", FIELD("metadata.name", "In", "a"))},
         {FITS, FITS, FITS}},
        {"pods alike but for their claims differ",
         {VOLUME("other", ""), CLAIM("name: logs", "other"),
          POD("name: first", "volumes: [" MOUNT("data") "]"), MOUNTS(MOUNT("logs"))},
         {FITS, FITS, FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define GATED "waiting for scheduling gates: [quota review]"

static void test_scheduling_gates(struct bench *bench)
{
    static const object_list common = {NODE("a", "", ""), NODE("b", "", "unschedulable: true")};
    static const struct verdict_row rows[] = {
        {"gates hold a pod back from every node",
         {PENDING("schedulingGates: [{name: quota}, {name: review}]")},
         {GATED, GATED}},
        {"an empty list is no gate", {PENDING("schedulingGates: []")}, {FITS, CORDONED}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

static void test_first_refusal_gives_the_reason(struct bench *bench)
{
    static const object_list common = {
        HOLDS("hostPort: 80"),
        WITH_PORT("name: p", "nodeSelector: {disk: ssd}, overhead: {cpu: 9}", "hostPort: 80")};
    static const struct verdict_row rows[] = {
        {"a cordon comes first",
         {NODE("a", "", "unschedulable: true, taints: [" TAINT("gpu", "t4", "NoSchedule") "]")},
         {CORDONED}},
        {"then taints", {TAINTS("a", TAINT("gpu", "t4", "NoSchedule"))}, {GPU}},
        {"then the selector", {NODE("a", "", "")}, {NO}},
        {"then ports, and then resources",
         {NODE("a", "disk: ssd", ""), NODE("b", "disk: ssd", "")},
         {IN_USE, "Insufficient cpu"}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define DECLARING(name, features)                                                                  \
    OBJECT("Node", "name: " name,                                                                  \
           "status: {allocatable: {pods: 10}, declaredFeatures: [" features "]}")
#define RESTARTS_ALL                                                                               \
    PENDING("initContainers: [{name: i, restartPolicyRules: [{action: RestartAllContainers}]}]")

static void test_what_a_kubelet_supports(struct bench *bench)
{
    static const struct verdict_row rows[] = {
        {"a feature that the pod needs must be declared",
         {RESTARTS_ALL, DECLARING("a", "RestartAllContainersOnContainerExits"),
          DECLARING("b", "Other")},
         {FITS, "node(s) didn't match Pod's required features"}},
        {"but not in a cluster that is too old to check",
         {RESTARTS_ALL, NODE("a", "", "")},
         {FITS}},
        {"a kubelet rejects a pod of another operating system",
         {PENDING("os: {name: windows}"), NODE("a", "kubernetes.io/os: windows", ""),
          NODE("b", "kubernetes.io/os: linux", "")},
         {FITS, "node(s) had another operating system than the pod's spec.os"}},
    };
    expect_verdicts(bench, NULL, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_taints),
        TEST(test_cordon),
        TEST(test_node_affinity),
        TEST(test_host_ports),
        TEST(test_resources),
        TEST(test_bound_volumes),
        TEST(test_scheduling_gates),
        TEST(test_first_refusal_gives_the_reason),
        TEST(test_what_a_kubelet_supports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
