/* Nodes, and the pools and instance types that can launch them. */
#ifndef MODEL_CAPACITY_H
#define MODEL_CAPACITY_H

#include "model/amounts.h"
#include "model/disruption/cron.h"
#include "model/instance_type.h"
#include "model/offers/node_class.h"
#include "model/selector.h"
#include "model/taint.h"

/* What decides whether a node may be removed. */
struct node_disruption {
    int64_t created;
    int64_t last_event; /* of any pod but DaemonSets' and static ones */
    sym template_hash;  /* of its pool, when it was launched; or SYM_EMPTY */
    bool do_not_disrupt;
    bool do_not_consolidate;
    bool scale_down_disabled;
    bool unready;
    int64_t unready_since;
    bool is_drifted; /* as its NodeClaim says; set by cluster_resolve */
    bool leaving;
    int64_t leaving_since;  /* or 0 if that is not known */
    uint8_t steering;       /* how many of the taints of steering.h it has, besides its `taints` */
    int64_t emptied_at;     /* since when it has waited for its autoscaler to remove it; or 0 */
    int64_t not_removed_at; /* when such a wait last ran out; or 0 */
    /* Only a controller sets these. */
    bool is_foreign;          /* it is not the controller's to remove */
    bool is_in_drain_backoff; /* its last drain was cancelled, and the backoff has not run out */
    bool is_new;              /* it was launched only minutes ago, or is in flight */
    bool is_to_go;            /* a drain is to remove it, and has not closed it yet */
    bool is_held_for_gang;    /* the scheduler keeps its room for a gang that has waited long */
    float price_per_pod;      /* an hour; 0 unless the controller could remove it */
};

/* What a starting node still has to do. Its `struct node` already has its final taints and size. */
struct startup {
    bool is_awaited;
    bool was_ready;       /* its Machine has been Ready, so it is not starting any more */
    bool is_unregistered; /* there is only a NodeClaim or a Machine */
    money price;          /* the price of an unregistered node, whose own `price` is 0 */
    taint_list taints;    /* that it has yet to lose */
    amount_list devices;  /* that it has yet to advertise */
    bool lacks_slices;    /* some of its `slices` are only expected */
};

struct node {
    sym name;
    sym provider_id;
    label_list labels;
    label_list annotations;
    taint_list taints;
    amount_list capacity;
    amount_list allocatable;
    amount_list unlisted; /* requested by pods that are on it, and not among the cluster's */
    enum cloud cloud;
    bool unschedulable;
    bool declares_features; /* its kubelet lists some */
    uint32_t declared_features;
    struct node_disruption disruption;

    /* Set by cluster_resolve. */
    uint32_t pool; /* or NONE */
    sym capacity_type;
    sym group;                    /* its pool or node group, or NONE */
    amount_vec lingering_volumes; /* by CSI driver: attached, and used by none of its pods */
    device_slice_list slices;     /* that no other node can use */
    bool has_nominee;
    bool has_pool_label;
    bool is_control_plane;
    bool is_serverless;                   /* its pods are billed by their requests */
    bool is_reserved;                     /* it is paid for whether it runs or not */
    const struct commitment *reservation; /* or NULL, also if its price is not known */
    struct startup startup;
    enum price_source price_source;
    double interruption_rate;
    bool price_estimated;
    bool price_is_built_in;
    money price;
};

/* A NodeClaim or a Machine. */
struct launch {
    struct node node; /* as it is expected, under this object's name */
    sym node_name;    /* once it has registered; or SYM_EMPTY */
    sym hold;         /* a NodeClaim's stowage.dev/hold, or SYM_EMPTY */
    bool is_initialized;
    bool has_size;
    bool is_coming; /* it has not failed or finished starting, and is not being deleted */
};

enum {
    MAX_MIN_VALUES = 50
};

/* The types that could hold a new node's pods must show `count` values of `key`. */
struct min_values {
    sym key;
    uint32_t count;
};

enum disruption_reason {
    DISRUPT_EMPTY,
    DISRUPT_UNDERUTILIZED,
    DISRUPT_DRIFTED,
};

/* How many of a pool's nodes may be going at once. */
struct pool_budget {
    struct portion nodes;
    uint32_t reasons; /* a bit for each disruption_reason */
    bool scheduled;
    struct cron schedule;
    int64_t duration;
};

/* On the NodePool that stands for a MachineDeployment. */
#define ANNOTATION_GROUP_MIN_SIZE "stowage.dev/node-group-min-size"

/* So much memory costs about as much as a core. */
#define BYTES_PER_CORE (12.0 * (1 << 30))

struct pool {
    sym name;
    label_list labels;
    taint_list taints;
    taint_list startup_taints; /* an agent removes them before the node takes pods */
    selector requirements;
    LIST(struct min_values) min_values;
    amount_list limits; /* on summed capacity; SYM_NODES counts nodes */
    /* A controller counts a cheaper launch as nearly this, to get a larger one. */
    money least_price;
    double memory_per_core; /* in bytes, of what its pods request; 0 unless a controller knows it */
    int32_t weight;
    bool is_static; /* it has `replicas`, so pods do not make it grow */
    int32_t replicas;
    bool is_unready;    /* its Ready condition is not True, so Karpenter launches nothing for it */
    bool is_ready;      /* that condition is True, so a Karpenter is at work */
    bool is_taken_over; /* the user wants Stowage to consolidate all of its nodes */
    bool is_legacy;     /* of an API before karpenter.sh/v1 */
    bool is_stored;     /* in a cluster, so it is not only a manifest */
    bool is_inferred;   /* from a node group */
    /* It stands for a group that another controller keeps up to date, so its nodes never drift. */
    bool is_node_group;
    int32_t min_size; /* of that group */
    struct node_class_key node_class;
    struct label class_label; /* by which Karpenter names the class on a node; or both SYM_EMPTY */
    enum cloud cloud;         /* by its node class, or else by its nodes */
    bool is_unpriced;         /* the price list is another cloud's; set by cluster_resolve */
    label_list platform_labels;    /* that its provider adds; likewise */
    const struct kubelet *kubelet; /* a legacy pool's own settings, or NULL */

    bool only_when_empty;
    bool spot_to_spot;
    int64_t consolidate_after; /* seconds, or FOREVER */
    int64_t expire_after;
    int64_t termination_grace; /* seconds that a drain may take, or FOREVER */
    LIST(struct pool_budget) budgets;
    sym template_hash; /* Karpenter's, or SYM_EMPTY */
};

/* Whether it names a node class, so that one of Karpenter's providers launches its nodes. */
static inline bool pool_has_provider(const struct pool *pool)
{
    return pool->node_class.name != SYM_EMPTY;
}

/* As far as its cloud and its provider go. */
static inline bool pool_may_launch_type(const struct pool *pool, const struct instance_type *type)
{
    return (type->cloud == CLOUD_NONE || type->cloud == pool->cloud) &&
           !(type->is_for_node_groups && pool_has_provider(pool));
}

static inline bool pool_can_launch(const struct pool *pool)
{
    return !pool->is_unready && !pool->is_unpriced;
}

/* Whether the pool has a requirement on the key, or a label of it. */
bool pool_names_key(const struct pool *pool, sym key);

/* Whether the pool's requirements and labels let its nodes have this value. */
bool pool_allows_label(const struct interner *symbols, const struct pool *pool, sym key, sym value);

struct pod_spec;

/* Whether the pod, if it is placed on the node, must wait for the node to finish starting. */
bool node_keeps_waiting(const struct node *node, const struct pod_spec *spec);

/* A node's value of a well-known label, under its current key or an older one; or NONE. */
sym node_known_label(const struct node *node, sym key);

/* The zone as a CSI driver's label has it: Azure's is empty for zone "0". */
static inline sym csi_zone(sym key, sym zone)
{
    return key == SYM_AZURE_ZONE && zone == SYM_NO_ZONE ? SYM_EMPTY : zone;
}

/* The labels for its zone that a node's CSI driver adds once it runs. */
void labels_add_csi_zones(struct arena *arena, label_vec *labels);

#endif
