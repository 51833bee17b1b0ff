/* What each workload asks for, of the pods that Stowage buys nodes for. */
#ifndef CONTROLLER_STATE_DEMAND_H
#define CONTROLLER_STATE_DEMAND_H

#include "base/chain.h"
#include "base/map.h"
#include "model/cluster.h"

struct state;
struct pod_info;

/* Room for the one is of no use to the other, so each has a forecast of its own. */
enum demand_kind {
    DEMAND_GENERAL,
    DEMAND_ACCELERATED,
    DEMAND_KINDS,
};

/* One number for some resources: their accelerators if there are any, or else their cores, with
 * memory counted at about its price in cores. */
struct demand_size {
    enum demand_kind kind;
    double units;
};

struct demand_size demand_size_of(const struct cluster *cluster, amount_list amounts);

/* Of one kind's pods of one workload. Sizes are in units, and times are on the clock. */
struct workload_demand {
    struct link link;
    struct link among_changed;
    enum demand_kind kind;
    int64_t pods; /* with those that are terminating */
    int64_t live; /* without them */
    double live_size;
    double on_nodes;      /* the size of the pods that take room, terminating or not */
    double progressed_at; /* when one of its pods was last bound, became Ready or began to stop */

    bool is_placeable;       /* one of its pods has had room */
    bool sets_deletion_cost; /* one of its pods has had a pod-deletion-cost that is not ours */

    /* As of the last `demand_count`. */
    double wanted;    /* the live size, without a rollout's surge */
    double transient; /* room that it takes beyond that, and is about to free */
    double growth;    /* of `wanted`, with older growth counted for less, as of `grew_at` */
    double grew_at;

    char *shape; /* JSON: a pod like the last that was bound, which depends on no other; or NULL */
    double shape_size;
    double shape_at;

    const char *name; /* "namespace/name", within `key` */
    char key[];
};

/* What a pod is counted as. */
struct pod_demand {
    struct workload_demand *workload; /* or NULL */
    double size;
    bool is_live;
    bool is_on_node;
    bool is_ready;
    bool is_inherited; /* it was there at the first count, and has not been live yet */
};

struct demand_total {
    double wanted;
    double on_nodes;
    double transient;
    double inherited; /* of the pods that have become live after waiting at the first count */
    double turnover;  /* the size of all the pods that came or went, other than by a drain */
};

/* Zero it to begin. */
struct demand {
    struct map by_key;
    struct chain workloads;
    struct chain changed;
    struct demand_total totals[DEMAND_KINDS];
    bool was_counted; /* what was there at the first count is no growth */
};

/* Once the pod has changed, or is about to be freed. */
void demand_follow_pod(struct state *state, struct pod_info *pod, bool is_gone);
void demand_free(struct demand *demand);

/* Brings the workloads that have changed, and the totals, up to date. */
void demand_count(struct state *state);
/* Forgets the workloads that have no pods, and have not grown since `before`. */
void demand_forget_idle(struct demand *demand, double before);

double workload_growth_at(const struct workload_demand *workload, double now);
/* Whether it has more pods than its Deployment's replicas, which is a rollout's doing. */
bool workload_is_surging(const struct state *state, const struct workload_demand *workload);

#endif
