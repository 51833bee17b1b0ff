/* Sums over a plan's nodes that more than one view shows. */
#ifndef REPORT_DIGEST_H
#define REPORT_DIGEST_H

#include "model/plan.h"

/* Some nodes that have one thing in common, and their price. */
struct share {
    const char *name;
    uint32_t nodes;
    money cost;
    size_t order;
};

typedef VEC(struct share) share_vec;

/* What holds the nodes that stay, dearest first. A node counts under its chief hold. */
share_vec rank_blockers(struct arena *arena, const struct cluster *cluster,
                        const struct plan *plan);

/* The removed nodes by pool or node group, dearest first. */
share_vec rank_removals(struct arena *arena, const struct cluster *cluster,
                        const struct plan *plan);

/* "Empty", "Underutilized", "Expired" or "Drifted". */
const char *removal_reason(const struct plan_node *node);

#endif
