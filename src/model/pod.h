/* What placement reads of a pod. */
#ifndef MODEL_POD_H
#define MODEL_POD_H

#include "base/timestamp.h"
#include "model/amounts.h"
#include "model/devices/devices.h"
#include "model/gpus/share.h"
#include "model/selector.h"
#include "model/taint.h"
#include "model/volumes/storage.h"

/* These are interned byte for byte, so they must have no padding. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

struct host_port {
    sym protocol;
    sym address;
    uint32_t number;
};

/* A set of pods. A pod's namespace must be listed or be matched by `namespace_selector`. */
struct pod_query {
    selector labels;
    sym_list namespaces;
    selector namespace_selector;
    uint64_t omits_spare_pods; /* a flag; set by cluster_resolve */
};

struct affinity_term {
    struct pod_query pods;
    sym topology_key;
    uint32_t weight; /* 0 in a required term */
};

struct node_preference {
    selector nodes;
    int64_t weight;
};

struct spread {
    struct pod_query pods;
    sym topology_key;
    int32_t max_skew;
    int16_t honor_affinity;
    int16_t honor_taints;
    int32_t min_domains;
};

typedef LIST(struct host_port) host_port_list;
typedef LIST(struct affinity_term) affinity_term_list;
typedef LIST(struct spread) spread_list;

/* What a pod needs a node to list among its declaredFeatures. In the order of DECLARED_FEATURES. */
enum declared_feature {
    DECLARES_RESTART_ALL = 1 << 0,
    DECLARES_USER_NAMESPACES = 1 << 1,
};

#define DECLARED_FEATURES "RestartAllContainersOnContainerExits UserNamespacesHostNetworkSupport"

/* Interned: equal specs have the same address. */
struct pod_spec {
    amount_list requests; /* effective, with the pod's own slot; no zeros */
    int64_t memory_limit; /* a container that has none counts with its request */
    struct gpu_share gpu_share;
    sym os; /* or SYM_EMPTY */
    uint32_t declared_features;
    selector node_selector;
    node_terms node_affinity;
    toleration_list tolerations;
    host_port_list ports;
    affinity_term_list affinity;
    affinity_term_list anti_affinity;
    spread_list spreads;
    LIST(struct node_preference) preferred_nodes;
    affinity_term_list preferred_affinity;
    affinity_term_list preferred_anti_affinity;
    spread_list soft_spreads;
    sym_list gates;
    LIST(struct inline_disk) disks;
};

/* Millicores and bytes. */
struct usage {
    int64_t cpu;
    int64_t memory;
};

struct container {
    sym name;
    uint32_t unused; /* keeps the struct free of padding */
    struct usage requests;
};

typedef LIST(struct container) container_list;

/* What a pod's requests for CPU and memory are made of. Placement does not read it. */
struct pod_containers {
    container_list running; /* with sidecars */
    struct usage least;     /* that init containers or pod-level requests need */
    struct usage overhead;
};

#pragma GCC diagnostic pop

enum pod_mark {
    MARK_NOT_SAFE_TO_EVICT = 1 << 0,
    MARK_SAFE_TO_EVICT = 1 << 1,
    MARK_PREFERS_NO_EVICTION = 1 << 2,
    MARK_DO_NOT_EVICT = 1 << 3,
    MARK_EMPTY_DIR = 1 << 4,
    MARK_HOST_PATH = 1 << 5,
    MARK_NOT_STARTED = 1 << 6,
    MARK_UNREADY = 1 << 7,
    MARK_MUST_LEAVE =
        1 << 8, /* it is on a dedicated node that is not meant for it, and moves at any price */
    MARK_RUNS_TO_COMPLETION = 1 << 9,
    MARK_SHARES_GPU = 1 << 10, /* by annotations that are not valid */
    MARK_BILLED_BY_REQUEST = 1 << 11,
    MARK_ASKS_SURGE = 1 << 12,
    MARK_REFUSES_SURGE = 1 << 13,
    MARK_LACKS_CPU = 1 << 14, /* its main container requests none, whatever the others do */
    MARK_LACKS_MEMORY = 1 << 15,
    MARK_STOPS_SLOWLY = 1 << 16, /* its grace period is longer than the usual 30 seconds */

    /* Set by cluster_resolve. */
    MARK_ONLY_REPLICA = 1 << 17, /* of its workload, and its successor cannot start beside it */
    MARK_SURGES = 1 << 18, /* its successor starts first, so its budget will allow the eviction */
    MARK_SERVING_DAEMON = 1 << 19, /* its DaemonSet is under a budget, or behind a load balancer */
    MARK_SIZE_UNKNOWN = 1 << 20,   /* it runs with neither requests nor figures of use */

    /* Only a controller sets these. */
    MARK_DRAIN_ONLY = 1 << 21, /* it cannot be steered, so it moves only when its node goes */
    MARK_JUST_MOVED = 1 << 22,
    MARK_MOVED_LATELY = 1 << 23,     /* it may be moved again, at a higher charge */
    MARK_COMES_BACK = 1 << 25,       /* its successor may be put on the cordoned node again */
    MARK_ON_ADOPTED_NODE = 1 << 26,  /* another autoscaler chose its machine */
    MARK_REPLACES_EVICTED = 1 << 27, /* its predecessor can stay, so every safeguard holds */

    MARK_SPARE = 1 << 24, /* it does not exist, and stands for room that is to be kept free */
};

/* What decides whether a pod may be evicted, and at what cost. */
struct pod_disruption {
    int64_t protected_until; /* by karpenter.sh/do-not-disrupt */
    int64_t last_event;      /* when it last bound, finished or began to terminate */
    int64_t started;         /* or FOREVER */
    int32_t deletion_cost;
    uint32_t marks;
};

struct gang_membership;

struct pod {
    struct object_key key;
    const struct pod_spec *spec;
    const struct pod_containers *containers;  /* NULL unless it was decoded */
    const struct gang_membership *membership; /* NULL if `gang_name` says it all */
    label_list labels;
    LIST(struct claim_use) claims;
    toleration_list added_tolerations; /* added by Dedications; they are in the spec too */
    LIST(struct device_claim_use) device_claims;
    amount_list summed_extended; /* over all its containers; empty unless it has init containers */
    sym bound_to;                /* its node as it was read, whatever becomes of `node_name` */
    sym node_name;               /* SYM_EMPTY while it is pending */
    sym owner_kind;              /* of its controller, or SYM_EMPTY */
    sym owner_name;
    sym provisioning_request; /* that it consumes, or SYM_EMPTY */
    sym gpu_cards;            /* as in `struct card_use` */
    sym priority_class;
    int32_t priority;
    bool has_priority; /* the input gave the number, so the class need not be looked up */
    bool never_preempts;
    sym nominated_node_name; /* or SYM_EMPTY */
    sym gang_name;           /* or SYM_EMPTY */
    int32_t active_deadline; /* the most seconds that it may run, or 0 */
    bool terminating;
    bool mirror;
    bool has_other_scheduler; /* only a controller sets this */
    bool ignored;             /* finished, scaled away, or on a node that the input lacks */
    int64_t created;          /* Unix time */

    struct pod_disruption disruption;

    /* Set by cluster_resolve. */

    LIST(uint32_t) budgets;
    uint32_t node;           /* or NONE */
    uint32_t nominated_node; /* of a pending pod, or NONE */
    uint32_t gang;           /* or NONE */
    uint32_t subgroup;       /* of its gang */
    uint32_t workload;       /* or NONE */
    uint32_t replica_group;  /* or NONE */
    struct pod *predecessor; /* the running pod that a rollout replaces with this one, or NULL */
    const struct storage_needs *storage;
    const struct device_needs *devices; /* or NULL */
    LIST(uint32_t) shared_disks; /* claims that attach to one node, and that other pods use too */
    struct usage size;           /* what it is taken to use; never below its requests */
};

static inline struct usage pod_requests(const struct pod *pod)
{
    return (struct usage){amount_of(pod->spec->requests, SYM_CPU),
                          amount_of(pod->spec->requests, SYM_MEMORY)};
}

/* Whether it asks for some of the resource. A share of a card is one of nvidia.com/gpu. */
static inline bool spec_asks_for(const struct pod_spec *spec, sym resource)
{
    return amount_of(spec->requests, resource) ||
           (resource == SYM_NVIDIA_GPU && spec->gpu_share.cards);
}

static inline bool pod_has_extended_request(const struct pod *pod)
{
    return pod->spec->requests.len && LAST(pod->spec->requests).resource > SYM_STORAGE;
}

/* A DaemonSet or static pod: it belongs to its node, and goes with it. */
static inline bool pod_is_node_agent(const struct pod *pod)
{
    return pod->owner_kind == SYM_DAEMON_SET || pod->owner_kind == SYM_NODE || pod->mirror;
}

/* Its controller makes another like it when it goes, and no work is lost. */
static inline bool pod_is_replica(const struct pod *pod)
{
    return pod->owner_kind == SYM_REPLICA_SET || pod->owner_kind == SYM_STATEFUL_SET ||
           pod->owner_kind == SYM_REPLICATION_CONTROLLER;
}

/* An overprovisioning pod: it only reserves room for others to preempt. */
static inline bool pod_is_placeholder(const struct pod *pod)
{
    return pod->priority < 0 && pod_is_replica(pod);
}

/* It is one of a workload's pods that are meant to keep running. */
static inline bool pod_serves(const struct pod *pod)
{
    return pod->owner_kind != SYM_EMPTY && pod->owner_kind != SYM_JOB && !pod_is_node_agent(pod) &&
           !(pod->disruption.marks & MARK_RUNS_TO_COMPLETION);
}

/* It is on a node, and is neither finished nor on its way out. */
static inline bool pod_is_running(const struct pod *pod)
{
    return !pod->ignored && !pod->terminating && pod->node_name != SYM_EMPTY;
}

/* The pod itself if it is running, or else the running pod that it replaces, or NULL. */
static inline const struct pod *pod_or_predecessor(const struct pod *pod)
{
    return pod_is_running(pod) ? pod : pod->predecessor;
}

/* The node that it runs on, or that its predecessor did; or NONE. */
static inline uint32_t pod_home(const struct pod *pod)
{
    return pod->predecessor ? pod->predecessor->node : pod->node;
}

static inline bool pod_replaces_evicted(const struct pod *pod)
{
    return pod->disruption.marks & MARK_REPLACES_EVICTED;
}

static inline bool pod_is_ready(const struct pod *pod)
{
    return pod_is_running(pod) && !(pod->disruption.marks & (MARK_UNREADY | MARK_NOT_STARTED));
}

static inline bool pod_must_leave(const struct pod *pod)
{
    return pod->disruption.marks & MARK_MUST_LEAVE;
}

static inline bool pod_is_drain_only(const struct pod *pod)
{
    return pod->disruption.marks & MARK_DRAIN_ONLY;
}

static inline bool pod_is_spare(const struct pod *pod)
{
    return pod->disruption.marks & MARK_SPARE;
}

/* Makes a pending pod stand for spare room. It ranks last, and nothing is evicted for it. */
static inline void pod_make_spare(struct pod *pod)
{
    pod->disruption.marks |= MARK_SPARE;
    pod->priority = INT32_MIN;
    pod->has_priority = pod->never_preempts = true;
}

static inline bool pod_is_pending(const struct pod *pod)
{
    return !pod->ignored && !pod->terminating && pod->node_name == SYM_EMPTY;
}

#endif
