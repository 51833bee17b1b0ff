/* One of a plan's actions while it is carried out: the pods to move, the nodes that they leave, and
 * the machines that they need. Times are on the clock. */
#ifndef CONTROLLER_STATE_DRAINS_H
#define CONTROLLER_STATE_DRAINS_H

#include "controller/state/nodes.h"
#include "controller/state/pods.h"

/* A node that pods leave. */
struct source {
    const char *name;
    uint64_t serial;
    bool is_removed;  /* or else it only gives up some pods */
    bool uses_budget; /* of its pool */
    enum disruption_reason reason;
    bool has_foreign_pods;
    bool moves_early; /* pods whose room is ready go while it is still preparing */
    enum source_stage {
        SOURCE_QUEUED, /* it waits for its pool's budget */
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
    const char
        *json; /* that the pod is decoded from, as it may have gone when the cache is compacted */
    const char *key;
    uint64_t serial;
    uint32_t source;
    const char *target;
    uint32_t replacement; /* that is the target, or NONE */
    bool is_ours;
    bool surges;
    bool is_with_gang;    /* all of its gang moves, at once */
    bool is_only_replica; /* and may be evicted all the same */
    const char *budget;   /* its key, or NULL */
    bool was_ready;
    bool needs_target;    /* it has none yet, or its successor would not be admitted there now */
    bool found_no_target; /* when one was last looked for */
    bool awaits_cordon;   /* its successor might come back to the node */
    enum move_stage {
        MOVE_PLANNED,
        MOVE_SURGING,
        MOVE_EVICTING,
        MOVE_EVICTED,
        MOVE_DONE,
    } stage;
    struct reservation reservation; /* until the successor takes it over */
    const char *successor;          /* its key, once there is one */
    uint64_t successor_serial;
    double left_at;
    double retry_at;
    /* Of one that was held up while its owner had pods on the move: how many, and until when that
     * counts. */
    uint32_t held_behind;
    double held_until;
    unsigned refusals;
    char refusal[200]; /* the last one */
};

/* A machine that is yet to be asked for. */
struct launch_request {
    const char *name;
    const char *description; /* "m5.large (on-demand, us-east-1a)" */
    struct value object;     /* its Machine */
};

struct replacement {
    struct launch_request request;
    bool is_launched;
};

struct drain {
    struct link link;
    struct arena arena;
    VEC(struct source) sources;
    VEC(struct move) moves; /* in the plan's order, and then those of pods that came later */
    VEC(struct replacement) replacements;
    money saving;
    money late_launch_price; /* of replacements for moves that lost their room */
    uint32_t action;         /* of its plan */
    bool is_urgent;          /* its node is being taken away: no budget or check holds it back */
    bool evicts_squatters;
    bool makes_room; /* for a pending pod */
    bool is_dependent;
    bool is_started;
    bool is_checked;
    bool needs_review; /* its nodes have pods that it has no move for, or that have changed */
    size_t late_moves; /* that were added for such pods */
    double repair_after;
    double created_at;
    double progress_at;
    /* What it waits for in this turn, and how long that may take. */
    const char *obstacle;
    double patience;
    double most_patience; /* or 0, for no limit of its own */
    bool has_timed_out;
    bool is_superseded;
    /* Set to call it off. */
    const char *why_called_off;
    uint32_t culprit; /* a source, or NONE for all that have begun */
};

struct drain *drain_new(double now);

/* Both do nothing more if the node is there already, and return NONE or false if it has gone.
 * A `target` of "" is none yet. */
uint32_t drain_add_source(struct drain *drain, const struct state *state, const char *node);
bool drain_add_move(struct drain *drain, struct state *state, const struct pod_info *pod,
                    const char *target);

/* Takes over what decides how the pod is moved, from a resolved cluster that has all pods. */
void move_describe(struct drain *drain, struct move *move, const struct cluster *cluster,
                   const struct pod *pod);

/* Hands it over to the state, and claims its nodes. */
void drain_enqueue(struct state *state, struct drain *drain);

/* Reserves room for its pods' successors. */
void drain_start(struct state *state, struct drain *drain, double now);

/* NULL if that node has gone. */
static inline struct node_info *source_node(const struct state *state, const struct source *source)
{
    struct node_info *node = node_find(state, source->name, source->serial);
    return node_exists(node) ? node : NULL;
}

static inline struct pod_info *move_predecessor(const struct state *state, const struct move *move)
{
    return pod_find(state, move->key, move->serial);
}

static inline struct pod_info *move_successor(const struct state *state, const struct move *move)
{
    return pod_find(state, move->successor, move->successor_serial);
}

/* The move that takes the pod of this serial away, or NULL. */
struct move *move_of_pod(const struct state *state, uint64_t serial);

/* If a new pod replaces one that is being moved, it gets the room that was reserved for that. */
void drains_match_successor(struct state *state, struct pod_info *pod);

/* Notes progress, and so has the drains looked at again. */
void drain_progresses(struct state *state, struct drain *drain, double now);

/* The longest wait that is noted in a turn is the one that counts. `what` must outlast the turn. */
void drain_waits(struct drain *drain, double patience, const char *what);

/* The first reason stands. */
void drain_call_off(struct drain *drain, uint32_t culprit, const char *format, ...)
    PRINTF_LIKE(3, 4);

void drain_free(struct state *state, struct drain *drain);

#endif
