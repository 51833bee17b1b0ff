/* One of a plan's actions while it is carried out: the pods to move, the nodes that they leave, and
 * the machines that they need. Its moves hold symbols until they are done. */
#ifndef CONTROLLER_CONSOLIDATION_DRAIN_H
#define CONTROLLER_CONSOLIDATION_DRAIN_H

#include "controller/machines/order.h"
#include "controller/mirror/view.h"

struct source {
    const char *name;
    uint64_t serial;
    bool goes; /* or else it only gives up some pods */
    enum disruption_reason reason;
    bool has_foreign_pods;
    enum source_stage {
        SOURCE_IDLE, /* it waits for its pool's budget */
        SOURCE_PREPARING,
        SOURCE_CORDONING,
        SOURCE_DRAINING,
        SOURCE_DETACHING,
        SOURCE_DONE,
    } stage;
    double emptied_at;
};

struct move {
    struct pod pod;
    const char *key;
    uint64_t serial;
    uint32_t source;
    const char *to; /* a promise's place */
    uint32_t order; /* that launches it, or NONE */
    bool is_ours;
    bool surges;
    bool has_budget;
    enum move_stage {
        MOVE_PLANNED,
        MOVE_SURGING,
        MOVE_EVICTING,
        MOVE_EVICTED,
        MOVE_DONE,
    } stage;
    struct promise seat;
    const char *successor; /* its key, once there is one */
    uint64_t successor_serial;
    double left_at;
    double retry_at;
    unsigned refusals;
    char refusal[200]; /* the last one */
};

struct drain_order {
    struct order order;
    bool is_launched;
};

struct drain {
    struct link link;
    struct arena arena;
    VEC(struct source) sources;
    VEC(struct move) moves; /* in the plan's order; none is added once it has started */
    VEC(struct drain_order) orders;
    money saving;
    bool is_urgent; /* its node is being taken away: no budget or check holds it back */
    bool is_dependent;
    bool is_started;
    bool is_reviewed;
    double created_at;
    double progress_at;
    /* What it waits for in this turn, and how long that may take. */
    double patience;
    const char *obstacle;
    /* Set to call it off. */
    const char *verdict;
    uint32_t culprit; /* a source, or NONE for all that have begun */
};

struct drain *drain_new(double now);

/* Both do nothing more if the node is there already, and return NONE or false if it has gone. */
uint32_t drain_add_source(struct drain *drain, struct mirror *mirror, const char *node);
bool drain_add_move(struct drain *drain, struct mirror *mirror, const struct pod_record *record,
                    const char *to);

/* NULL if that node has gone. */
static inline struct host *source_host(const struct mirror *mirror, const struct source *source)
{
    struct host *host = mirror_find(mirror, KIND_NODE, source->name, source->serial);
    return host_exists(host) ? host : NULL;
}

/* The longest wait that is noted in a turn is the one that counts. `what` must outlast the turn. */
void drain_waits(struct drain *drain, double patience, const char *what);

/* The first verdict stands. */
void drain_call_off(struct drain *drain, uint32_t culprit, const char *format, ...)
    PRINTF_LIKE(3, 4);

void drain_free(struct drain *drain);

#endif
