/* A plan's end state while it is being worked on: an occupancy with a score, and with undo. */
#ifndef PLANNER_DRAFT_DRAFT_H
#define PLANNER_DRAFT_DRAFT_H

#include "base/rng.h"
#include "constraints/verdict.h"
#include "planner/draft/context.h"

struct change {
    enum change_kind {
        CHANGE_ADD,
        CHANGE_CLAIM,
        CHANGE_OPEN,
        CHANGE_CLOSE
    } kind;
    uint32_t node;
    uint32_t subject; /* the class added, or the site opened or closed */
    int32_t count;
};

typedef VEC(struct change) change_vec;

struct score {
    /* Lower is better, in this order, after the pods that are placed. */
    int32_t stale;   /* nodes that have expired or drifted, less the squatters that have left */
    double fallback; /* spent on pools of lower weight, times how much lower */
    money cost;      /* prices, fees, evictions, unmet preferences, and the risk of interruption */
    int64_t unmet;   /* the penalty for preferences, since the draft began to weigh them */

    /* Breaks ties: it grows as waste gathers on fewer nodes, where a smaller machine can shed it.
     */
    double tightness;

    int32_t evictions;
    uint32_t launches;
    uint64_t layout; /* a hash of how many running pods each wider topology domain holds */
};

struct node_notes {
    double worth; /* of its pods that could be elsewhere */
    double per_price;
    int32_t arrivals;
    int32_t departures;
    uint32_t mark;
    bool spare; /* its number is free for the next launch */
};

/* Holds pointers to itself: do not copy one. */
struct draft {
    struct occupancy occupancy;
    const struct context *context;
    const struct problem *problem;
    struct score score;
    int32_t *loose;        /* by class: pods without a node, less those held back */
    int32_t *placed;       /* by class */
    int64_t *storage_room; /* what is left of the context's `local_storage` */
    VEC(struct node_notes) notes;
    id_vec spares;
    change_vec journal;

    struct rng rng;
    struct arena scratch;
    uint64_t work;            /* effort spent, in units of roughly ten nanoseconds */
    uint64_t late_refusals;   /* by new nodes, since the search was halted */
    int32_t pod_cap;          /* that the search keeps launched nodes under */
    bool spares_accelerators; /* no plain pod is moved to where it strands an idle accelerator */
    bool weighs_wishes;       /* may change only while the journal is empty */
    bool insists;             /* no pod is placed where that adds to the penalty for preferences */
    bool keeps_gangs;
    sym first_zone;         /* where `place_class` looks first in a large cluster, or NONE */
    int32_t *gang_members;  /* by gang: those with a node */
    uint32_t *class_marks;  /* by class; for one function at a time */
    uint32_t *shelf_places; /* by class; a shelf checks before it trusts one */
    uint32_t *tally_marks;
    uint32_t mark_stamp;
};

void draft_init(struct draft *draft, const struct context *context, enum strictness strictness);
void draft_free(struct draft *draft);

/* A copy with its own seed and no work spent, for another thread. `origin` must have an empty
 * journal, and must not change until the copy is freed. */
void draft_fork(struct draft *fork, const struct draft *origin, uint64_t seed);

static inline const struct pod_class *draft_class(const struct draft *draft, uint32_t class)
{
    return &draft->problem->classes.at[class];
}

/* A class's pods are placed in order, so `placed[class]` is the position of the next. */
static inline uint32_t draft_rank(const struct draft *draft, uint32_t class, int32_t position)
{
    return draft->problem->rank_of[draft_class(draft, class)->pods.at[position]];
}

static inline const struct berth *draft_node(const struct draft *draft, uint32_t node)
{
    return &draft->occupancy.nodes.at[node];
}

/* NONE for a node outside any pool. */
static inline uint32_t draft_pool(const struct draft *draft, uint32_t node)
{
    return site_pool(&draft->problem->sites, draft_node(draft, node)->site);
}

static inline double draft_value(const struct draft *draft, uint32_t class)
{
    return draft->context->valuation.of_class[class];
}

/* Whether a pod of the class has left this node, and could come back. */
static inline bool draft_is_home(const struct draft *draft, uint32_t class, uint32_t node)
{
    return draft->notes.at[node].departures &&
           entry_departures(occupancy_entry(&draft->occupancy, class, node));
}

/* The rules' verdict, and the search's own restrictions. */
bool draft_admits(const struct draft *draft, uint32_t class, uint32_t node);

/* Places one loose pod if the rules admit it. */
bool draft_place(struct draft *draft, uint32_t class, uint32_t node);

/* A negative count puts pods back unchecked, which only undoing a move may do. */
void draft_lift(struct draft *draft, uint32_t class, uint32_t node, int32_t count);

/* Lifts the pods that the plan has put on `node`, and adds their classes to `lifted`. */
void draft_lift_arrivals(struct draft *draft, uint32_t node, id_vec *lifted);

/* Lifts the pods, running or not, that would need another node if this one went. */
void draft_lift_placeable(struct draft *draft, uint32_t node, id_vec *lifted);

/* A closed berth that `draft_launch` will not hand out. */
uint32_t draft_add_berth(struct draft *draft);

/* Returns the new node, or NONE if its pool's limits forbid it. */
uint32_t draft_launch(struct draft *draft, uint32_t site);

/* Launches into a closed berth. Fails if its pool's limits forbid it. */
MUST_USE bool draft_open(struct draft *draft, uint32_t node, uint32_t site);

/* Takes back the removal of an existing node. */
void draft_reopen(struct draft *draft, uint32_t node);

/* Nothing must be on the node that could be elsewhere. */
void draft_close(struct draft *draft, uint32_t node);

/* Keeps `count` loose pods out of the search; a negative count lets them back in. Not undone. */
void draft_hold_back(struct draft *draft, uint32_t class, int32_t count);

/* Lets all of a pending class's pods back in. */
void draft_release(struct draft *draft, uint32_t class);

static inline bool gang_is_short(const struct draft *draft, uint32_t gang)
{
    return draft->gang_members[gang] < draft->problem->cluster->gangs.at[gang].min_members;
}

/* Some of its pending pods have a node, but not enough. */
static inline bool gang_is_broken(const struct draft *draft, uint32_t gang)
{
    return gang_is_short(draft, gang) &&
           draft->gang_members[gang] > draft->problem->cluster->gangs.at[gang].running;
}

/* Whether the class's pods cannot be placed one by one. */
static inline bool class_awaits_gang(const struct draft *draft, uint32_t class)
{
    const struct pod_class *pods = draft_class(draft, class);
    return pods->role == ROLE_PENDING && pods->gang != NONE && gang_is_short(draft, pods->gang);
}

/* Whether a search that may go on until `limit` has been worked should do so. */
static inline bool draft_has_time(const struct draft *draft, uint64_t limit)
{
    return draft->work < limit && !policy_is_halted(draft->problem->policy);
}

/* Whether to try no more offers for a pod that `refusals` of them have refused. Only a halted
 * search gives up, and only where offers are so many that it would otherwise run on for long. */
bool draft_gives_up(struct draft *draft, uint32_t refusals);

static inline size_t draft_mark(const struct draft *draft)
{
    return draft->journal.len;
}

void draft_undo(struct draft *draft, size_t mark);

/* Copies the changes since `mark`. They can be redone whenever the draft is back at that mark. */
void draft_save(const struct draft *draft, size_t mark, struct arena *arena, change_vec *saved);
void draft_redo(struct draft *draft, change_vec saved);

/* Gives up every mark. */
void draft_commit(struct draft *draft);

#endif
