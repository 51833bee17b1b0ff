/* The kinds that live in the cluster's own tables, as they do for `stowage plan`. */
#include "controller/mirror/hosts.h"
#include "controller/mirror/keepers.h"
#include "model/load.h"

/* One line for each table: the kind, the table, and which key it goes by. */
#define TABLES(X)                                                                                  \
    X(KIND_NAMESPACE, namespaces, name)                                                            \
    X(KIND_PRIORITY_CLASS, priority_classes, name)                                                 \
    X(KIND_POOL, pools, name)                                                                      \
    X(KIND_EC2_CLASS, node_classes, ec2_class)                                                     \
    X(KIND_AKS_CLASS, node_classes, aks_class)                                                     \
    X(KIND_DAEMON_SET, daemons, key)                                                               \
    X(KIND_BUDGET, budgets, key)                                                                   \
    X(KIND_GANG, gangs, key)                                                                       \
    X(KIND_VOLUME, volumes, name)                                                                  \
    X(KIND_CLAIM, claims, key)                                                                     \
    X(KIND_STORAGE_CLASS, storage_classes, name)                                                   \
    X(KIND_STORAGE_CAPACITY, storage_capacities, key)                                              \
    X(KIND_CSI_NODE, attach_limits, name)                                                          \
    X(KIND_CSI_DRIVER, tracks_capacity, name)                                                      \
    X(KIND_NODE_FEATURE, node_features, key)                                                       \
    X(KIND_RULE_SET, rule_sets, name)                                                              \
    X(KIND_DEDICATION, dedications, name)                                                          \
    X(KIND_ATTACHMENT, attachments, name)

/* A type goes by its nodes' label, which need not be its object's name. */
static void remove_type(struct cluster *cluster, sym object_name)
{
    EACH (type, cluster->types) {
        const sym name = type->name;
        if (type->object_name == object_name) {
            TABLE_REMOVE(cluster->types, name);
            return;
        }
    }
}

static void remove_row(struct cluster *cluster, const struct object *object)
{
    const sym name = known_symbol(cluster, object->name);
    const struct object_key key = {known_symbol(cluster, object->namespace), name};
    const struct node_class_key ec2_class = {CLASS_EC2, name}, aks_class = {CLASS_AKS, name};
    switch (object->kind) {
    case KIND_TYPE:
        remove_type(cluster, name);
        break;
#define X(kind, table, by)                                                                         \
    case kind:                                                                                     \
        TABLE_REMOVE(cluster->table, by);                                                          \
        break;
        TABLES(X)
#undef X
    default:
        break;
    }
}

bool tables_add(struct mirror *mirror, struct object *object, const struct value *root,
                struct error *err)
{
    const struct document document = {root, str_at(root, "apiVersion"),
                                      str_of(kind_resource(object->kind)->kind)};
    if (object->kind == KIND_TYPE && mirror->has_built_in_types) {
        memset(&mirror->cluster->types, 0, sizeof mirror->cluster->types);
        mirror->has_built_in_types = false;
    }
    if (object->kind == KIND_TYPE)
        remove_row(mirror->cluster, object);
    const bool ok = cluster_add(mirror->cluster, &mirror->scratch, &document, err);
    if (!ok)
        remove_row(mirror->cluster, object);
    return ok;
}

static void note_change(struct mirror *mirror, enum kind kind)
{
    mirror->epochs.marking +=
        kind == KIND_RULE_SET || kind == KIND_DEDICATION || kind == KIND_DAEMON_SET;
    if (kind == KIND_NODE_FEATURE || kind == KIND_RULE_SET || kind == KIND_BUDGET ||
        kind == KIND_DAEMON_SET || kind == KIND_PRIORITY_CLASS)
        return;
    mirror->epochs.supply += kind == KIND_POOL || kind == KIND_TYPE || kind == KIND_DEDICATION ||
                             kind == KIND_EC2_CLASS || kind == KIND_AKS_CLASS;
    mirror->built_in_types_are_stale |= kind == KIND_POOL;
    mirror->epochs.freed++;
    mirror->epochs.threat++;
}

static void unsettle_described_node(struct mirror *mirror, const struct object *object)
{
    const struct node_feature *described =
        object->kind == KIND_NODE_FEATURE ? node_feature_of(mirror->cluster, object) : NULL;
    struct host *host =
        described ? mirror_find(mirror, KIND_NODE, name_of(mirror->cluster, described->node), 0)
                  : NULL;
    if (host)
        host_unsettle(mirror, host);
}

static void update(struct mirror *mirror, struct object *object, const struct value *root)
{
    /* The status of a pool or a DaemonSet changes whenever a node comes or goes. */
    const struct value *generation = value_at(root, "metadata.generation");
    const int64_t now = generation && generation->type == VALUE_INT ? generation->integer : 0;
    unsettle_described_node(mirror, object);
    mirror_decode(mirror, object, root);
    unsettle_described_node(mirror, object);
    if ((object->kind != KIND_POOL && object->kind != KIND_DAEMON_SET) || !now ||
        now != object->generation)
        note_change(mirror, object->kind);
    object->generation = now;
}

static bool forget(struct mirror *mirror, struct object *object)
{
    unsettle_described_node(mirror, object);
    remove_row(mirror->cluster, object);
    note_change(mirror, object->kind);
    return true;
}

const struct keeper table_keeper = {sizeof(struct object), tables_add, NULL, update, forget};
