/* What the user asks of a plan, besides the cluster. */
#ifndef MODEL_POLICY_H
#define MODEL_POLICY_H

#include <stdatomic.h>

#include "base/progress.h"
#include "model/disruption/safeguard.h"

enum effort {
    EFFORT_FAST,
    EFFORT_NORMAL,
    EFFORT_BEST,
};

/* An hour. A million evictions at ten times this cannot overflow. */
enum {
    MAX_EVICTION_COST = 100
};

/* Pods that keep their node only if --protect says so. In the order of that flag's words. */
enum protect {
    PROTECT_EMPTY_DIR = 1 << 0,
    PROTECT_HOST_PATH = 1 << 1,
    PROTECT_SYSTEM = 1 << 2,
};

enum strategy {
    STRATEGY_PACK,
    STRATEGY_SPREAD,
};

/* What running pods are moved for. */
enum moves_for {
    MOVES_FOR_ALL,
    MOVES_FOR_ROOM,       /* only for pending pods that get no node otherwise */
    MOVES_FOR_CHEAP_ROOM, /* the same, and no more than two for each */
};

struct policy {
    int64_t now;             /* Unix time */
    bool launch;             /* if not, pools are used only for the zones that a spread counts */
    bool fills_static_pools; /* in a live cluster, Karpenter does */
    bool consolidate;
    bool moves_within_nodes; /* from one shared card to another */
    bool only_stale;  /* remove only the nodes that are empty, have expired or have drifted */
    bool keeps_nodes; /* remove none, or with `only_stale` only those that have drifted */
    bool replace;     /* launch nodes for pods that are running */
    bool offers_alternatives; /* for every launch, as the provider takes a list of types */
    /* With churn, a node is bought for the demand to come, and savings do not last. */
    bool has_churn;
    bool launches_for_spare_room; /* if not, that is kept only as far as there is room now */
    enum moves_for moves_for;
    money eviction_cost;
    money adopted_eviction_cost; /* with churn, for MARK_ON_ADOPTED_NODE */
    money stranded_core_cost;    /* with churn, for what later pods would not use of a launch */
    money node_fee;
    double overlap_share; /* a launch counts this much dearer, as it runs beside what it replaces */
    money preference_cost;
    enum strategy strategy;
    bool preempt;
    bool preempts_later;    /* not in this plan, but in one that follows */
    bool only_placeholders; /* no other pod is preempted */
    safeguards lifted;
    const bool *exempt; /* by pending pod, or NULL: safeguards do not restrict its launches */
    uint64_t max_evictions;
    double max_interruption_rate;
    uint32_t protect;
    uint32_t explained_pod;            /* one to say all about, or NONE */
    LIST(const char *) movable_owners; /* kinds, besides those that always are */

    enum effort effort;
    bool is_brief; /* it gets a quarter of that effort, as another plan follows soon */
    bool proves_bound;
    bool reports_gpus; /* fills the plan's `gpus` */
    bool portable;     /* use no AVX2; the plan is the same */
    uint64_t seed;
    uint64_t threads;      /* the plan is the same for any number */
    double max_node_share; /* of all pods, as a fraction */
    struct progress progress;
    const atomic_bool *halt; /* once set, the plan is finished as it is; may be NULL */
};

static inline bool policy_is_halted(const struct policy *policy)
{
    return policy->halt && atomic_load_explicit(policy->halt, memory_order_relaxed);
}

static inline bool policy_keeps(const struct policy *policy, safeguards which)
{
    return which & ~policy->lifted;
}

static inline struct policy policy_default(void)
{
    return (struct policy){.launch = true,
                           .consolidate = true,
                           .replace = true,
                           .launches_for_spare_room = true,
                           .preempt = true,
                           .eviction_cost = money_of(0.001),
                           .max_evictions = UINT64_MAX,
                           .max_interruption_rate = 1,
                           .explained_pod = NONE,
                           .effort = EFFORT_NORMAL,
                           .seed = 1,
                           .threads = 1,
                           .max_node_share = 1};
}

#endif
