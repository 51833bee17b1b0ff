/* What is worth buying: the offers, less those that another beats for every pod. */
#ifndef PLANNER_MARKET_MARKET_H
#define PLANNER_MARKET_MARKET_H

#include "constraints/problem.h"

/* One type of one pool at one price, in each zone and with each choice of labels that it has. */
struct machine {
    money cost;
    double interruption_rate;
    uint32_t tier; /* 0 for the pools of the highest weight */
    const int64_t *room;
    id_vec sites;
};

struct market {
    VEC(struct machine) machines; /* by tier, then by cost */
    id_vec *suitable;             /* by class: the machines with a site that it allows; shared */
    uint32_t *first_fit;          /* by class: its first suitable machine that has room, or NONE */
    uint32_t *own_tier; /* by class: up to this tier only price counts, as its pods are in it now */
    float *pickiness;   /* by class: the share of all sites worth buying that it refuses */
    uint32_t *tier_of_pool;
    uint32_t last_tier;
    bool has_interruptions;
    bool has_limits;
};

void market_init(struct market *market, struct arena *arena, const struct problem *problem);

/* A node outside any pool is in the last tier. */
uint32_t site_tier(const struct market *market, const struct problem *problem, uint32_t site);

/* What a plan pays for a node of this site. */
money site_cost(const struct problem *problem, uint32_t site);

#endif
