/* The volumes that open claims could get: those that exist, each good for one claim, and those that
 * can be provisioned. */
#ifndef CONSTRAINTS_STOCK_H
#define CONSTRAINTS_STOCK_H

#include "constraints/occupancy.h"

struct stock;

/* Open claims that are alike. */
struct demand {
    const struct open_claim *claim;
    struct stock *stock;          /* of its storage class */
    uint32_t tally;               /* of the pods that hold one; fed once for each */
    id_vec lots;                  /* of the stock, that suit it */
    const bitword *reachable;     /* sites of those lots */
    const bitword *provisionable; /* sites where its class makes volumes */
    const bitword *roomy;         /* sites where the driver has the capacity */
};

/* The one demand for claims like this one. */
const struct demand *demand_for(struct problem *problem, const struct open_claim *claim);

/* The sites that can reach a volume. */
const bitword *sites_reaching(struct problem *problem, node_terms affinity);

/* Whether the claims of the pods that have a node, and those of `added` on `node`, can each have a
 * volume of their own wherever none can be provisioned. */
bool stock_suffices(const struct occupancy *occupancy, const struct demand *const *added,
                    size_t count, uint32_t node);

/* The smallest free volume that suits the claim at `site` and is not `taken`, or NONE. */
uint32_t stock_pick(struct problem *problem, const struct claim *claim, uint32_t site,
                    const bool *taken);

#endif
