#include "controller/forecast/charges.h"

/* In seconds. */
#define DRAIN_TIME 30.0
#define SHORTEST_SAVING 900.0
#define HOUR 3600.0

/* Churn that has just begun is measured too low. So a saving is taken to outlast the shortest by no
 * more than this many times the churn's age. */
#define MOST_CHURN_TIMES 10.0

/* Of the price of capacity that typical pods would leave unused. The first pods do use it. */
#define STRANDED_SHARE 0.75

/* Of a pool's cost. So a pool that has few pods still gets small nodes. */
#define MOST_POOL_SHARE 0.03

struct charges charges_of(enum favour favour)
{
    static const struct charges all[] = {[FAVOUR_COST] = {0.008, 0.3, 0.7},
                                         [FAVOUR_BALANCE] = {0.025, 1.5, 2.2},
                                         [FAVOUR_CALM] = {0.08, 6, 4}};
    return all[favour];
}

/* A saving is taken to last until the pods have turned over once. But a machine that another
 * autoscaler chose may be of a dear type, which no turnover mends. So replacing one is taken to pay
 * for longer, and the more so the longer it has stayed. */
struct policy policy_for_churn(const struct forecast *forecast, const struct options *options)
{
    const struct charges charges = charges_of(options->favour);
    struct policy policy = options->policy;
    if (!forecast_has_churn(forecast))
        return policy;
    const double lasts = MIN(MAX(HOUR / forecast->turnover, SHORTEST_SAVING),
                             SHORTEST_SAVING + MOST_CHURN_TIMES * forecast->churn_time),
                 adopted_lasts = 1.5 * lasts + forecast->churn_time / 10,
                 most =
                     charges.most_pods * money_units(forecast->pod_price) * SHORTEST_SAVING / HOUR,
                 charge = most > 0 ? MIN(charges.eviction, most) : charges.eviction;
    policy.has_churn = true;
    policy.adopted_eviction_cost =
        MAX(policy.eviction_cost, money_of(charge * HOUR / adopted_lasts));
    policy.eviction_cost = MAX(policy.eviction_cost, money_of(charge * HOUR / lasts));
    policy.overlap_share = (forecast_lead(forecast) + DRAIN_TIME) / lasts;
    policy.stranded_core_cost = (money)(STRANDED_SHARE * (double)forecast->core_price);
    return policy;
}

void policy_shorten(struct policy *policy)
{
    policy->effort = policy->effort == EFFORT_BEST ? EFFORT_NORMAL : EFFORT_FAST;
    policy->is_brief = true;
}

static void set_least_prices(struct snapshot *snapshot, const struct forecast *forecast)
{
    struct cluster *cluster = &snapshot->cluster;
    EACH_IN (const struct machine, machine, snapshot->state->machines) {
        const sym name = known_symbol(cluster, machine->pool);
        struct pool *pool = TABLE_GET(cluster->pools, name);
        const money price =
            machine->price || !machine->node ? machine->price : machine->node->price;
        if (pool && !machine_is_leaving(machine))
            pool->least_price = MIN(pool->least_price + (money)(MOST_POOL_SHARE * (double)price),
                                    forecast->node_price);
    }
}

static void set_memory_per_core(struct snapshot *snapshot)
{
    struct cluster *cluster = &snapshot->cluster;
    double *cores = NEW_ARRAY(&cluster->arena, double, cluster->pools.len),
           *bytes = NEW_ARRAY(&cluster->arena, double, cluster->pools.len);
    EACH_IN (const struct node_info, node, snapshot->state->nodes) {
        const sym name = node_exists(node) ? node_pool(node) : NONE;
        const uint32_t row = TABLE_ROW(cluster->pools, name);
        const amount_list requested = {node->requested.at, node->requested.len};
        if (row == NONE || demand_size_of(cluster, requested).kind != DEMAND_GENERAL)
            continue;
        cores[row] += (double)amount_of(requested, SYM_CPU) / 1000;
        bytes[row] += (double)amount_of(requested, SYM_MEMORY);
    }
    for (size_t row = 0; row < cluster->pools.len; row++)
        cluster->pools.at[row].memory_per_core = cores[row] > 0 ? bytes[row] / cores[row] : 0;
}

void snapshot_describe_demand(struct snapshot *snapshot, const struct forecast *forecast)
{
    set_least_prices(snapshot, forecast);
    set_memory_per_core(snapshot);
}
