/* What stays the same for every draft of one plan. */
#ifndef PLANNER_DRAFT_CONTEXT_H
#define PLANNER_DRAFT_CONTEXT_H

#include "planner/draft/scan.h"
#include "planner/market/valuation.h"

struct context {
    const struct problem *problem;
    struct market market;
    struct valuation valuation;
    struct scanner scanner;
    const sym *zones;            /* by site */
    id_vec accelerators;         /* resources */
    double accelerators_per_cpu; /* in the pods that ask for any */
    double accelerators_per_byte;
    double bytes_per_cpu; /* in all pods that can be placed */
};

/* Lives in the problem's arena. */
void context_init(struct context *context, struct problem *problem);

double accelerators_needed(const struct context *context, const struct pod_class *class);

#endif
