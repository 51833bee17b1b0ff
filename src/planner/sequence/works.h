/* The changes that a draft makes to some nodes, and a legal order for them. */
#ifndef PLANNER_SEQUENCE_WORKS_H
#define PLANNER_SEQUENCE_WORKS_H

#include "planner/draft/draft.h"

/* One step, between the draft's nodes. */
struct deed {
    enum deed_op {
        DEED_LAUNCH,
        DEED_BIND,
        DEED_MOVE,
        DEED_REMOVE,
        DEED_PREEMPT
    } op;
    uint32_t node;    /* launched, removed, or receiving the pod */
    uint32_t subject; /* the site launched, or the class of the pod that gets the node */
    uint32_t from;    /* of a move */
    uint32_t pod;     /* NONE until it is named; of a preemption, the victim */
};

static inline struct deed deed_of(enum deed_op op, uint32_t node, uint32_t subject)
{
    return (struct deed){op, node, subject, NONE, NONE};
}

typedef VEC(struct deed) deed_vec;

/* Lists the launches and binds that the journal holds since `mark`, which must be all it holds. */
void deeds_from_journal(const struct draft *draft, size_t mark, struct arena *arena,
                        deed_vec *deeds);

/* Carries any deed but a preemption out, if the draft's checks allow it. */
bool deed_perform(struct draft *draft, const struct deed *deed);

/* Pods of one class that are due to leave, or to reach, one node. */
struct shipment {
    int64_t turn; /* lowest first */
    uint32_t class;
    uint32_t node;
    sym zone;
    int32_t count;
};

typedef VEC(struct shipment) shipment_vec;

/* What is still to be done. */
struct works {
    struct arena *arena;
    deed_vec launches;
    deed_vec removals;
    shipment_vec binds;
    shipment_vec departures;
    shipment_vec arrivals;
};

/* Adds what `target` changes on `node`. */
void works_add(struct works *works, const struct draft *target, uint32_t node);

/* Takes those changes back, in the draft that they were read from. */
void works_revert(const struct works *works, struct draft *draft);

/* Does all that it legally can, and appends it to `deeds`, which grows in the works' arena. Returns
 * whether every move and removal is done; launches and binds may be left. */
bool works_carry_out(struct works *works, struct draft *draft, deed_vec *deeds);

#endif
