/* The machines that Stowage has asked for. The state knows each before its Machine object exists,
 * and still knows it if someone deletes that. */
#ifndef CONTROLLER_STATE_MACHINES_H
#define CONTROLLER_STATE_MACHINES_H

#include "controller/state/state.h"

enum machine_phase {
    MACHINE_UNRECORDED,
    MACHINE_REQUESTED,
    MACHINE_LAUNCHED,
    MACHINE_READY,
    MACHINE_TERMINATING,
};

/* Times are on the clock unless they say. */
struct machine_progress {
    bool is_inherited; /* from an earlier leader */
    bool is_writing;
    bool is_asking;       /* the provider */
    bool is_retired_here; /* this leader decided to terminate it */
    bool was_in_service;  /* under this leader */
    bool is_terminated;
    bool is_surely_absent;
    bool is_released; /* it is no longer ours, and only its object is to go */
    bool is_probe;    /* it tries whether launches that kept failing work again */
    enum machine_phase written;
    bool had_node_claim;  /* one of its name has been seen, however briefly */
    int64_t queued_until; /* Unix time */
    bool was_ready;
    bool is_unlike_order;
    bool was_used;   /* by a workload's pod */
    bool was_judged; /* as spare room */
    unsigned failures;
    enum {
        TYPE_UNCHECKED,
        TYPE_OPEN,        /* the cloud has a choice of instance types */
        TYPE_SUBSTITUTED, /* it took another than the planned one, and the object is yet to say so
                           */
        TYPE_SETTLED,
    } type_state;
    double amend_after;
    double write_after;
    double ask_after;
    double listed_at;
    double launched_at;
    double ready_at;
    double adopted_at;
    double erased_at;    /* when we asked to delete its object, or 0 */
    double gang_left_at; /* when the gang that it was bought for gave up its room, or 0 */
    double nodeless_since;
    double unlisted_since;
};

/* Texts belong to it, and are NULL when empty. */
struct machine {
    struct link link;
    char *name; /* which is the provider's token too */
    uint64_t serial;
    bool is_ours; /* it is of the provider in use */
    enum machine_phase phase;
    enum machine_phase recorded; /* what the API server is known to hold */
    char *spec;                  /* as JSON */
    struct node expected;
    bool has_expected; /* not if it was adopted */
    char *pool;
    char *type;
    char *zone;
    char *capacity_type;
    char *bought_for; /* the workload with the most pods on it, when it was launched for pending
                         pods */
    money price;
    char *provider_id;
    char *node_name;
    char *message;
    int64_t created;        /* Unix time */
    struct node_info *node; /* or NULL */
    struct machine_progress progress;
};

/* NULL if there is none. A `serial` other than 0 must match too. */
struct machine *machine_find(const struct state *state, const char *name, uint64_t serial);

/* From a Machine object that the API server does not hold yet. */
struct machine *machine_add(struct state *state, const struct value *object);
void machine_forget(struct state *state, struct machine *machine);

/* The tree lives until the next call. */
const struct value *machine_spec(struct state *state, const struct machine *machine);

void machine_set_phase(struct state *state, struct machine *machine, enum machine_phase phase);

/* It no longer counts against its pool's limits as the largest of several types. */
void machine_settle_type(struct state *state, struct machine *machine);

/* Notes how its node can be found. Either may be empty. */
void machine_set_names(struct state *state, struct machine *machine, struct str provider_id,
                       struct str node_name);

/* Pairs machines with their nodes, if any of either has changed. */
void machines_pair(struct state *state);

static inline bool machine_is_in_flight(const struct machine *machine)
{
    return machine && machine->is_ours && machine->phase < MACHINE_READY;
}

static inline bool machine_is_leaving(const struct machine *machine)
{
    return machine && machine->phase == MACHINE_TERMINATING;
}

const char *machine_phase_name(enum machine_phase phase);

#endif
