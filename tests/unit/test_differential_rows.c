/* Cases in which the differential test found Stowage at odds with the real kube-scheduler. Each row
 * has the scheduler's answer. */
#include "support/verdicts.h"

#define NAMED(name) "{key: metadata.name, operator: In, values: [" name "]},"
#define NOT_NAMED "node(s) didn't satisfy plugin(s) [NodeAffinity]"
#define CONFLICT "pod affinity terms conflict"

static void test_pinned_names(struct bench *bench)
{
    static const object_list common = {NODE("a", "", ""), NODE("b", "", "")};
    static const struct verdict_row rows[] = {
        {"names that exclude each other block the whole pod",
         {PENDING(NODE_TERMS("{matchFields: [" NAMED("a") NAMED("b") "]}"))},
         {CONFLICT, CONFLICT}},
        {"a malformed term still pins its name",
         {PENDING(NODE_TERMS("{matchExpressions: [{key: rack, operator: Lt, values: [x]}], "
                             "matchFields: [" NAMED("a") "]}"))},
         {NOT_SELECTED, NOT_NAMED}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

#define USES(volume, claim) "{name: " volume ", persistentVolumeClaim: {claimName: " claim "}},"
#define EPHEMERAL(volume) "{name: " volume ", ephemeral: {volumeClaimTemplate: {spec: {}}}},"
#define OWNED_BY(pod) "ownerReferences: [{kind: Pod, name: " pod ", controller: true}]"
#define BOUND_CLAIM(metadata, mode)                                                                \
    OBJECT("PersistentVolumeClaim",                                                                \
           metadata ", " CREATED ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}",        \
           "spec: {volumeName: disk, accessModes: [" mode "]}")
#define OPEN_CLAIM(name, class, size)                                                              \
    OBJECT("PersistentVolumeClaim", "name: " name ", " CREATED,                                    \
           "spec: {storageClassName: " class ", resources: {requests: {storage: " size "}}}")
#define WAITING_CLASS(name, provisioner)                                                           \
    OBJECT("StorageClass", "name: " name,                                                          \
           "provisioner: " provisioner ", volumeBindingMode: WaitForFirstConsumer")

static void test_volumes(struct bench *bench)
{
    static const object_list common = {NODE("a", ZONE ": east", "")};
    static const struct verdict_row rows[] = {
        {"the zone labels of an ephemeral volume are not read",
         {POD("name: p, " CREATED, "volumes: [" EPHEMERAL("v") "]"),
          BOUND_CLAIM("name: p-v, " OWNED_BY("p"), "ReadWriteOnce"),
          OBJECT("PersistentVolume", "name: disk, labels: {" ZONE ": west}", "spec: {}")},
         {FITS}},
        {"the smallest claim that cannot be provisioned gives the reason",
         {PENDING("volumes: [" USES("v", "large") USES("w", "small") "]"),
          OPEN_CLAIM("large", "full", "5Gi"), OPEN_CLAIM("small", "local", "1Gi"),
          WAITING_CLASS("full", "example.com"),
          WAITING_CLASS("local", "kubernetes.io/no-provisioner"),
          OBJECT("CSIDriver", "name: example.com", "spec: {storageCapacity: true}"),
          OBJECT("CSIStorageCapacity", "name: left",
                 "storageClassName: full, nodeTopology: {}, capacity: 1Gi")},
         {"node(s) didn't find available persistent volumes to bind"}},
        {"a claim that is named twice wants two volumes",
         {PENDING("volumes: [" USES("v", "twice") USES("w", "twice") "]"),
          OPEN_CLAIM("twice", "local", "1Gi"),
          WAITING_CLASS("local", "kubernetes.io/no-provisioner"),
          OBJECT("PersistentVolume", "name: disk",
                 "spec: {storageClassName: local, capacity: {storage: 1Gi}}, "
                 "status: {phase: Available}")},
         {"node(s) didn't find available persistent volumes to bind"}},
        {"of which a reserved volume is one, and a free one the other",
         {PENDING("volumes: [" USES("v", "twice") USES("w", "twice") "]"),
          OPEN_CLAIM("twice", "local", "1Gi"),
          WAITING_CLASS("local", "kubernetes.io/no-provisioner"),
          OBJECT("PersistentVolume", "name: reserved",
                 "spec: {storageClassName: local, capacity: {storage: 1Gi}, "
                 "claimRef: {namespace: default, name: twice}}, status: {phase: Available}"),
          OBJECT("PersistentVolume", "name: free",
                 "spec: {storageClassName: local, capacity: {storage: 1Gi}}, "
                 "status: {phase: Available}")},
         {FITS}},
    };
    expect_verdicts(bench, common, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(test_pinned_names), TEST(test_volumes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
