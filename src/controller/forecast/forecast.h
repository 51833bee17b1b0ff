/* What recent demand says of the spare room to keep, and of how long a saving will last. */
#ifndef CONTROLLER_FORECAST_FORECAST_H
#define CONTROLLER_FORECAST_FORECAST_H

#include "controller/forecast/history.h"
#include "controller/state/state.h"

/* How much spare room a question is about. The last two are more than the first, so that a small
 * change in demand neither buys a node nor removes one. */
enum spare_level {
    SPARE_LEAST, /* with less, nodes are bought */
    SPARE_AFTER_PURCHASE,
    SPARE_AFTER_DRAIN,
    SPARE_LEVELS,
};

/* Zero it to begin. Times are in seconds. */
struct forecast {
    struct kind_forecast {
        struct demand_history history;
        double counted_turnover;
        double spare[SPARE_LEVELS];
    } kinds[DEMAND_KINDS];
    double step_at;
    double launch_time; /* of recent machines; 0 before the first */
    double turnover;    /* the share of the cluster's pods that comes or goes in an hour, by cost */
    double churn_time;  /* for how long there has been churn */
    money node_price;   /* an hour, of the least node that is worth buying; 0 without churn */
    money core_price;   /* an hour, of a unit of general demand */
    money pod_price;    /* an hour, of the average pod without an accelerator */
};

void forecast_tick(struct forecast *forecast, struct state *state);
void forecast_note_launch_time(struct forecast *forecast, double seconds);

/* From when room runs short until more is there. */
double forecast_lead(const struct forecast *forecast);
/* Whether pods come and go so fast that the best layout for today's is of little worth. */
bool forecast_has_churn(const struct forecast *forecast);

bool forecast_wants_spare_room(const struct forecast *forecast);

/* A rollout that is getting on frees room for its own new pods sooner than a node would come. */
bool pod_awaits_rollout(const struct forecast *forecast, const struct state *state,
                        const struct pod_info *pod);

#endif
