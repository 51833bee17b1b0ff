/* The volumes that open claims could get: those that exist, each good for one claim, and those that
 * can be provisioned. */
#ifndef CONSTRAINTS_STOCK_H
#define CONSTRAINTS_STOCK_H

#include "constraints/occupancy.h"

/* Volumes that no claim can tell apart. */
struct lot {
    const struct volume *sample;
    const bitword *sites;
    uint32_t count;
};

/* Sites that reach the same volumes and the same capacity of one storage class. */
struct storage_area {
    uint32_t site;     /* any of them */
    uint32_t capacity; /* the stock's that their volumes are made from, or NONE */
};

/* A CSIStorageCapacity. */
struct capacity {
    const bitword *sites;
    int64_t largest; /* volume */
    int64_t left;    /* for all volumes together, after those that are being made */
};

/* Of one storage class. */
struct stock {
    TABLE(struct lot) lots;
    TABLE(id_vec) lots_by_label;
    bool tracks_capacity;
    VEC(struct capacity) capacities;
    VEC(struct storage_area) areas;
    const sym *area_domains;              /* by site; NULL if there is nothing to run out of */
    VEC(const struct demand *) competing; /* one for each `area_counter` */
};

/* A topology domain for each area, none of which is SYM_UNNAMED. */
static inline sym area_domain(uint32_t area)
{
    return SYM_UNNAMED + 1 + area;
}

static inline uint32_t area_of_site(const struct stock *stock, uint32_t site)
{
    return stock->area_domains[site] - area_domain(0);
}

/* Open claims that are alike. */
struct demand {
    const struct open_claim *claim;
    struct stock *stock; /* of its storage class */
    /* Of the pods that hold one, and fed once for each. */
    uint32_t node_counter;        /* NONE unless pods share the claim */
    uint32_t area_counter;        /* NONE if the claim can take nothing from another */
    id_vec lots;                  /* of the stock, that suit it */
    const bitword *reachable;     /* sites of those lots */
    const bitword *provisionable; /* sites where its class makes volumes */
    const bitword *roomy;         /* sites where the driver has the capacity for it alone */
};

/* The one demand for claims like this one. Call it first from a rule's `declare`. */
const struct demand *demand_for(struct problem *problem, const struct open_claim *claim);

static inline bool demand_can_provision(const struct demand *demand, uint32_t site)
{
    return bit_test(demand->provisionable, site) && bit_test(demand->roomy, site);
}

/* The sites that can reach a volume. */
const bitword *sites_reaching(struct problem *problem, node_terms affinity);

/* The smallest free volume that suits the claim at `site` and is not `taken`, or NONE. */
uint32_t stock_pick(struct problem *problem, const struct claim *claim, uint32_t site,
                    const bool *taken);

#endif
