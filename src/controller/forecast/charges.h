/* What --favour charges for evictions and waits, and what that and the forecast mean for a plan. */
#ifndef CONTROLLER_FORECAST_CHARGES_H
#define CONTROLLER_FORECAST_CHARGES_H

#include "controller/forecast/forecast.h"
#include "controller/snapshot/snapshot.h"

struct charges {
    double eviction; /* in dollars */
    double waiting;  /* in dollars, for a pod and an hour */
    /* However small the pods are, an eviction need not save more than this many average ones cost.
     */
    double most_pods;
};

struct charges charges_of(enum favour favour);

/* The user's policy, with what churn adds to the costs of evictions and launches. */
struct policy policy_for_churn(const struct forecast *forecast, const struct options *options);
/* For one of the many searches that churn calls for. */
void policy_shorten(struct policy *policy);
/* Tells each pool how large a node is worth buying, and of which shape. After `snapshot_finish`,
 * for a plan with that policy. */
void snapshot_describe_demand(struct snapshot *snapshot, const struct forecast *forecast);

#endif
