#include "model/load.h"

#include <strings.h>

#include "model/decode/kinds.h"

struct kind {
    const char *name;
    const char *versions; /* space-separated; an object that gives none is taken as the first */
    bool namespaced;
    void (*decode)(struct decoder *d);
};

static const struct kind kinds[] = {
    {"Pod", "v1", true, decode_pod},
    {"Node", "v1", false, decode_node},
    {"Namespace", "v1", false, decode_namespace},
    {"PersistentVolume", "v1", false, decode_volume},
    {"PersistentVolumeClaim", "v1", true, decode_claim},
    {"ReplicationController", "v1", true, decode_workload},
    {"DaemonSet", "apps/v1", true, decode_daemon_set},
    {"Deployment", "apps/v1", true, decode_workload},
    {"ReplicaSet", "apps/v1", true, decode_workload},
    {"StatefulSet", "apps/v1", true, decode_workload},
    {"Job", "batch/v1", true, decode_workload},
    {"StorageClass", "storage.k8s.io/v1", false, decode_storage_class},
    {"CSINode", "storage.k8s.io/v1", false, decode_csi_node},
    {"CSIDriver", "storage.k8s.io/v1", false, decode_csi_driver},
    {"CSIStorageCapacity", "storage.k8s.io/v1", true, decode_storage_capacity},
    {"VolumeAttachment", "storage.k8s.io/v1", false, decode_volume_attachment},
    {"ResourceClaim", "resource.k8s.io/v1 resource.k8s.io/v1beta2 resource.k8s.io/v1beta1", true,
     decode_device_claim},
    {"PodGroup", "scheduling.x-k8s.io/v1alpha1 scheduling.sigs.k8s.io/v1alpha1", true,
     decode_pod_group},
    {"PriorityClass", "scheduling.k8s.io/v1", false, decode_priority_class},
    {"PodDisruptionBudget", "policy/v1 policy/v1beta1", true, decode_disruption_budget},
    {"NodePool", "karpenter.sh/v1 karpenter.sh/v1beta1", false, decode_node_pool},
    {"Provisioner", "karpenter.sh/v1alpha5", false, decode_provisioner},
    {"NodeClaim", "karpenter.sh/v1 karpenter.sh/v1beta1", false, decode_node_claim},
    {"EC2NodeClass", "karpenter.k8s.aws/v1 karpenter.k8s.aws/v1beta1", false, decode_ec2_class},
    {"AKSNodeClass", "karpenter.azure.com/v1beta1 karpenter.azure.com/v1alpha2", false,
     decode_aks_class},
    {"InstanceType", "stowage.dev/v1", false, decode_instance_type},
    {"NodeFeature", "nfd.k8s-sigs.io/v1alpha1", true, decode_node_feature},
    {"NodeFeatureRule", "nfd.k8s-sigs.io/v1alpha1", false, decode_rule_set},
    {"Dedication", "stowage.dev/v1", false, decode_dedication},
};

/* Kinds that are skipped although they can change where pods go. */
static const struct {
    const char *kinds;
    const char *consequence;
} consequential[] = {
    {"LimitRange", "its default requests are not added to manifests"},
    {"AWSNodeTemplate", "its zones and disk size are not applied"},
    {"CronJob Rollout DeploymentConfig", "the pods that it would create are not planned"},
    {"NodeOverlay", "its prices and capacities are not applied"},
};

static void skip(struct decoder *d, bool wrong_version)
{
    struct cluster *cluster = d->cluster;
    const struct document *document = d->document;
    const sym kind = sym_of(&cluster->symbols, document->kind);
    const struct kind_count *known = TABLE_GET(cluster->skipped, kind);
    const struct kind_count counted = {kind, known ? known->count + 1 : 1};
    TABLE_PUT(&cluster->arena, cluster->skipped, kind, counted);

    const struct str name = value_str(value_get(value_get(document->root, "metadata"), "name"));
    const char *subject =
        arena_format(d->scratch, "%.*s %.*s", STR_BRIEF(document->kind), STR_BRIEF(name));
    if (wrong_version)
        cluster_warn(cluster, subject,
                     "apiVersion %.*s is not understood, so the object is skipped",
                     STR_BRIEF(document->api_version));
    for (size_t i = 0; i < ARRAY_LEN(consequential); i++)
        if (str_among(document->kind, consequential[i].kinds))
            cluster_warn(cluster, subject, "%s", consequential[i].consequence);
}

/* Fails on "pod" or "Nodepool", which would otherwise vanish among the skipped kinds. */
static bool is_misspelt(struct decoder *d)
{
    const struct str given = str_trim(d->document->kind);
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        if (given.len == strlen(kinds[i].name) &&
            strncasecmp(given.at, kinds[i].name, given.len) == 0)
            decode_fail(d, value_get(d->document->root, "kind"),
                        "there is no such kind: did you mean %s?", kinds[i].name);
    return d->failed;
}

/* A manifest may leave the name to the API server; each such object is a new one. */
static sym decode_name(struct decoder *d)
{
    const struct str prefix = get_str(d, d->metadata, "generateName");
    if (!prefix.len || get_str(d, d->metadata, "name").len)
        return get_required_sym(d, d->metadata, "name");
    struct interner *symbols = &d->cluster->symbols;
    return sym_of(
        symbols, str_of(arena_format(d->scratch, "%.*s%zu", STR_BRIEF(prefix), symbols->keys.len)));
}

static void decode_head(struct decoder *d, bool namespaced)
{
    const struct value *root = d->document->root;
    decode_require(d, root, "metadata");
    d->metadata = get_map(d, root, "metadata");
    d->key.name = decode_name(d);
    if (namespaced)
        d->key.namespace = get_sym_or(d, d->metadata, "namespace", SYM_DEFAULT);
    d->spec = get_map(d, root, "spec");
    d->status = get_map(d, root, "status");
}

bool cluster_add(struct cluster *cluster, struct arena *scratch, const struct document *document,
                 struct error *err)
{
    struct decoder d = {.cluster = cluster, .scratch = scratch, .document = document, .err = err};
    const struct kind *kind = NULL;
    for (size_t i = 0; i < ARRAY_LEN(kinds) && !kind; i++)
        if (str_is(document->kind, kinds[i].name))
            kind = &kinds[i];
    if (kind && (!document->api_version.len || str_among(document->api_version, kind->versions))) {
        decode_head(&d, kind->namespaced);
        kind->decode(&d);
    } else if (kind || !is_misspelt(&d)) {
        skip(&d, kind);
    }
    return !d.failed;
}

bool cluster_decode_pod(struct cluster *cluster, struct arena *scratch, const struct value *root,
                        struct pod *pod, struct error *err)
{
    const struct document document = {root, STR("v1"), STR("Pod")};
    struct decoder d = {.cluster = cluster, .scratch = scratch, .document = &document, .err = err};
    decode_head(&d, true);
    *pod = as_pod(&d);
    return !d.failed;
}

bool cluster_decode_node(struct cluster *cluster, struct arena *scratch, const struct value *root,
                         struct node *node, struct error *err)
{
    const struct document document = {root, STR("v1"), STR("Node")};
    struct decoder d = {.cluster = cluster, .scratch = scratch, .document = &document, .err = err};
    decode_head(&d, false);
    *node = as_node(&d);
    return !d.failed;
}

bool loader_accept(void *context, const struct document *document, struct error *err)
{
    struct loader *loader = context;
    const bool ok = cluster_add(loader->cluster, &loader->scratch, document, err);
    arena_reset(&loader->scratch);
    if (++loader->objects % 1024 == 0)
        progress_report(loader->progress, "reading the input", -1);
    return ok;
}
