/* Which pods are on which nodes before and after a plan, and whose share of the price that is. */
#ifndef REPORT_TENANCY_H
#define REPORT_TENANCY_H

#include "model/node_facts.h"
#include "model/plan.h"

enum moment {
    BEFORE,
    AFTER,
    MOMENTS,
};

/* A pod of the cluster, or a DaemonSet's on a node that is launched. */
struct tenant {
    const struct pod *pod;
    uint32_t node[MOMENTS]; /* of the plan, or NONE */
};

typedef VEC(struct tenant) tenant_vec;

/* Leaves out the pods that have a node at neither moment. */
tenant_vec list_tenants(struct arena *arena, const struct cluster *cluster,
                        const struct plan *plan);

struct bill {
    sym namespace;
    double cost[MOMENTS]; /* an hour */
};

struct bills {
    LIST(struct bill) namespaces; /* dearest first */
    double idle[MOMENTS];
};

/* A node's price is split between its CPU, memory and accelerators in proportion to `weights`. A
 * pod pays for the share of each that it requests, and the rest is idle. */
struct bills split_costs(struct arena *arena, const struct cluster *cluster,
                         const struct plan *plan, tenant_vec tenants, struct unit_prices weights);

#endif
