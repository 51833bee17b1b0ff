#include "controller/forecast/forecast.h"

#include "controller/forecast/charges.h"
#include "controller/state/ownership.h"

/* In seconds. */
#define USUAL_LAUNCH_TIME 60.0
#define DECISION_TIME 5.0
#define IDLE_WORKLOADS_LAST 1800.0
#define HOUR 3600.0

/* An hour. With less turnover a saving lasts for hours, as in a still cluster. */
#define LEAST_CHURN 0.3
/* Of what runs. */
#define MOST_SPARE_SHARE 0.3

/* A new node holds this many typical pods, so that its last gap is small beside it; but no more
 * than this share of the demand, so that it can fill and can be done without. */
#define PODS_A_NODE 12.0
#define NODE_SHARE 0.023

/* A trend may turn, and there is usually more room than the least. */
#define TREND_FOLLOWED 0.55
#define BURST_COVERED 0.75

void forecast_note_launch_time(struct forecast *forecast, double seconds)
{
    const double weight = forecast->launch_time > 0 ? 0.2 : 1;
    forecast->launch_time += weight * (seconds - forecast->launch_time);
}

double forecast_lead(const struct forecast *forecast)
{
    return (forecast->launch_time > 0 ? forecast->launch_time : USUAL_LAUNCH_TIME) + DECISION_TIME;
}

bool forecast_has_churn(const struct forecast *forecast)
{
    return forecast->turnover > LEAST_CHURN;
}

bool forecast_wants_spare_room(const struct forecast *forecast)
{
    return forecast->kinds[DEMAND_GENERAL].spare[SPARE_LEAST] > 0 ||
           forecast->kinds[DEMAND_ACCELERATED].spare[SPARE_LEAST] > 0;
}

bool pod_awaits_rollout(const struct forecast *forecast, const struct state *state,
                        const struct pod_info *pod)
{
    const struct workload_demand *workload = pod->demand.workload;
    const double lead = forecast_lead(forecast), now = clock_now(state->clock);
    return workload && !pod_is_seen_by_karpenter(state, pod) &&
           now < workload->progressed_at + lead / 6 && now > workload->grew_at + lead / 3 &&
           now < pod->progress.first_seen + lead && workload_is_surging(state, workload);
}

/* An hour, by the machines that run now; 0 if there are none. */
static double unit_price(const struct state *state, enum demand_kind kind)
{
    double price = 0, units = 0;
    EACH_IN (const struct machine, machine, state->machines) {
        if (!machine->has_expected)
            continue;
        const struct demand_size size =
            demand_size_of(state->cache->cluster, machine->expected.allocatable);
        price += size.kind == kind ? money_units(machine->price) : 0;
        units += size.kind == kind ? size.units : 0;
    }
    /* Those that Stowage did not launch. */
    EACH_IN (const struct node_info, node, state->nodes) {
        const money of_node = node_removable_price(state, node);
        if (!of_node || !node_exists(node) || (node->machine && node->machine->has_expected))
            continue;
        const struct demand_size size =
            demand_size_of(state->cache->cluster, node->cached->node.allocatable);
        price += size.kind == kind ? money_units(of_node) : 0;
        units += size.kind == kind ? size.units : 0;
    }
    return units > 0 ? price / units : 0;
}

/* Of the pods by which demand has grown lately. */
struct pod_sizes {
    double mean;
    double typical; /* that of the pod which an average unit belongs to */
};

static struct pod_sizes measure_growth(const struct demand *demand, enum demand_kind kind,
                                       double now)
{
    double units = 0, pods = 0, squares = 0;
    EACH_IN (const struct workload_demand, workload, demand->workloads) {
        if (workload->kind != kind || !workload->shape)
            continue;
        const double growth = workload_growth_at(workload, now);
        units += growth;
        pods += growth / workload->shape_size;
        squares += growth * workload->shape_size;
    }
    return units > 0 ? (struct pod_sizes){units / pods, squares / units} : (struct pod_sizes){0};
}

/* Room for one more pod pays if it is needed so often that the waiting which it saves is worth its
 * price: `share` is how often that is. `node` is the size of a node that is worth buying, or 0. */
static void size_spare_room(struct kind_forecast *kind, double lead, double share, double node)
{
    const double change = share < 1 ? TREND_FOLLOWED * lead * history_trend(&kind->history) : 0,
                 burst = BURST_COVERED * history_burst(&kind->history, lead, share),
                 least = MAX(burst + change, 0), margin = burst / 4 + MAX(change, 0);
    kind->spare[SPARE_LEAST] = least;
    kind->spare[SPARE_AFTER_PURCHASE] = least + MAX(node, change / 2);
    kind->spare[SPARE_AFTER_DRAIN] = least + (node > 0 ? MIN(margin, 2 * node) : margin);
}

/* Returns the price of a unit. */
static double add_step(struct forecast *forecast, const struct state *state, enum demand_kind which)
{
    struct kind_forecast *kind = &forecast->kinds[which];
    const struct demand_total *total = &state->demand.totals[which];
    const struct pod_sizes sizes = measure_growth(&state->demand, which, clock_now(state->clock));
    const double lead = forecast_lead(forecast), price = unit_price(state, which),
                 pod_price = sizes.mean * price,
                 node = which == DEMAND_GENERAL && forecast_has_churn(forecast)
                            ? MIN(PODS_A_NODE * sizes.typical, NODE_SHARE * total->on_nodes)
                            : 0;
    history_add(&kind->history, total->wanted - total->inherited,
                total->turnover - kind->counted_turnover, lead);
    kind->counted_turnover = total->turnover;
    size_spare_room(kind, lead,
                    pod_price > 0 ? pod_price / charges_of(state->options->favour).waiting : 1,
                    node);
    for (size_t level = 0; level < SPARE_LEVELS; level++)
        kind->spare[level] = MIN(kind->spare[level], MOST_SPARE_SHARE * MAX(total->on_nodes, 0));
    if (which == DEMAND_GENERAL) {
        forecast->core_price = money_of(price);
        forecast->node_price = money_of(price * node);
    }
    return price;
}

static double mean_pod_size(const struct demand *demand)
{
    double pods = 0, size = 0;
    EACH_IN (const struct workload_demand, workload, demand->workloads) {
        pods += workload->kind == DEMAND_GENERAL ? (double)workload->live : 0;
        size += workload->kind == DEMAND_GENERAL ? workload->live_size : 0;
    }
    return pods > 0 ? size / pods : 0;
}

void forecast_tick(struct forecast *forecast, struct state *state)
{
    const double now = clock_now(state->clock);
    double cost = 0, turnover = 0;
    demand_count(state);
    if (now < forecast->step_at)
        return;
    forecast->step_at = MAX(forecast->step_at, now - HISTORY_STEP / 2) + HISTORY_STEP;
    demand_forget_idle(&state->demand, now - IDLE_WORKLOADS_LAST);
    for (enum demand_kind kind = 0; kind < DEMAND_KINDS; kind++) {
        const double price = add_step(forecast, state, kind);
        cost += price * state->demand.totals[kind].wanted;
        turnover += price * history_turnover(&forecast->kinds[kind].history);
        if (kind == DEMAND_GENERAL)
            forecast->pod_price = money_of(price * mean_pod_size(&state->demand));
    }
    forecast->turnover = cost > 1e-9 ? HOUR * turnover / cost : 0;
    forecast->churn_time = forecast_has_churn(forecast) ? forecast->churn_time + HISTORY_STEP : 0;
}
