/* The kinds that live in the cluster's own tables, as they do for `stowage plan`. */
#include "controller/mirror/hosts.h"
#include "controller/mirror/keepers.h"
#include "model/decode/load.h"

static void remove_row(struct cluster *cluster, const struct object *object)
{
    cluster_remove(cluster, object->kind,
                   (struct object_key){known_symbol(cluster, object->namespace),
                                       known_symbol(cluster, object->name)});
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
    /* A type may have changed its key, and a workload has no earlier revision here. */
    if (object->kind == KIND_TYPE || object->kind == KIND_DEPLOYMENT)
        remove_row(mirror->cluster, object);
    const bool ok = cluster_add(mirror->cluster, &mirror->scratch, &document, err);
    if (!ok)
        remove_row(mirror->cluster, object);
    return ok;
}

static void note_change(struct mirror *mirror, enum kind kind)
{
    const uint32_t traits = kind_info(kind)->traits;
    const bool bears_on_fit = traits & (FOR_PLACING | FOR_VOLUMES | FOR_OFFERS);
    mirror->epochs.marking += (traits & FOR_MARKING) != 0;
    mirror->epochs.supply += (traits & FOR_OFFERS) != 0;
    mirror->epochs.freed += bears_on_fit;
    mirror->epochs.threat += bears_on_fit;
    mirror->built_in_types_are_stale |= kind == KIND_POOL;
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
