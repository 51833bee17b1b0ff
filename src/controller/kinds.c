#include "controller/kinds.h"

#define NFD "nfd.k8s-sigs.io/v1alpha1"
#define STORAGE "storage.k8s.io/v1"
#define KARPENTER "karpenter.sh/v1 karpenter.sh/v1beta1"

static const struct resource resources[KIND_COUNT] = {
    [KIND_NAMESPACE] = {"Namespace", "namespaces", "v1", .namespaced = false},
    [KIND_PRIORITY_CLASS] = {"PriorityClass", "priorityclasses", "scheduling.k8s.io/v1",
                             .namespaced = false},
    [KIND_POOL] = {"NodePool", "nodepools", KARPENTER, .may_be_absent = true},
    [KIND_TYPE] = {"InstanceType", "instancetypes", "stowage.dev/v1", .may_be_absent = true},
    [KIND_EC2_CLASS] = {"EC2NodeClass", "ec2nodeclasses",
                        "karpenter.k8s.aws/v1 karpenter.k8s.aws/v1beta1", .may_be_absent = true,
                        .may_be_denied = true},
    [KIND_AKS_CLASS] = {"AKSNodeClass", "aksnodeclasses",
                        "karpenter.azure.com/v1beta1 karpenter.azure.com/v1alpha2",
                        .may_be_absent = true, .may_be_denied = true},
    [KIND_NODE] = {"Node", "nodes", "v1", .namespaced = false},
    [KIND_NODE_CLAIM] = {"NodeClaim", "nodeclaims", KARPENTER, .may_be_absent = true},
    [KIND_MACHINE] = {"Machine", "machines", "stowage.dev/v1", .may_be_absent = true},
    [KIND_POD] = {"Pod", "pods", "v1", .namespaced = true,
                  .selector =
                      "fieldSelector=status.phase%21%3DSucceeded%2Cstatus.phase%21%3DFailed"},
    [KIND_DAEMON_SET] = {"DaemonSet", "daemonsets", "apps/v1", .namespaced = true},
    [KIND_BUDGET] = {"PodDisruptionBudget", "poddisruptionbudgets", "policy/v1",
                     .namespaced = true},
    [KIND_GANG] = {"PodGroup", "podgroups",
                   "scheduling.x-k8s.io/v1alpha1 scheduling.sigs.k8s.io/v1alpha1",
                   .namespaced = true, .may_be_absent = true},
    [KIND_VOLUME] = {"PersistentVolume", "persistentvolumes", "v1", .namespaced = false},
    [KIND_CLAIM] = {"PersistentVolumeClaim", "persistentvolumeclaims", "v1", .namespaced = true},
    [KIND_STORAGE_CLASS] = {"StorageClass", "storageclasses", STORAGE, .namespaced = false},
    [KIND_STORAGE_CAPACITY] = {"CSIStorageCapacity", "csistoragecapacities", STORAGE,
                               .namespaced = true, .may_be_absent = true},
    [KIND_CSI_NODE] = {"CSINode", "csinodes", STORAGE, .namespaced = false},
    [KIND_CSI_DRIVER] = {"CSIDriver", "csidrivers", STORAGE, .namespaced = false},
    [KIND_ATTACHMENT] = {"VolumeAttachment", "volumeattachments", STORAGE, .namespaced = false},
    [KIND_NODE_FEATURE] = {"NodeFeature", "nodefeatures", NFD, .namespaced = true,
                           .may_be_absent = true, .page_size = 50},
    [KIND_RULE_SET] = {"NodeFeatureRule", "nodefeaturerules", NFD, .may_be_absent = true},
    [KIND_DEDICATION] = {"Dedication", "dedications", "stowage.dev/v1", .may_be_absent = true},
    [KIND_DEVICE_CLAIM] = {"ResourceClaim", "resourceclaims",
                           "resource.k8s.io/v1 resource.k8s.io/v1beta2 resource.k8s.io/v1beta1",
                           .namespaced = true, .may_be_absent = true},
};

const struct resource *kind_resource(enum kind kind)
{
    return &resources[kind];
}

enum kind kind_of(const struct resource *resource)
{
    return (enum kind)(resource - resources);
}

enum kind kind_named(struct str name)
{
    enum kind kind = 0;
    while (kind < KIND_COUNT && !str_is(name, resources[kind].kind))
        kind++;
    return kind;
}
