#include "planner/market/valuation.h"

#include "constraints/sizing.h"
#include "planner/market/appetite.h"
#include "planner/market/lp.h"

/* A resource that the LP finds to be free still gets this share of the price, so that no pod is
 * worthless and no resource is squandered. */
#define TOKEN_SHARE 0.004

/* Classes that compete for the same machines. */
struct group {
    id_vec machines;
    uint32_t tier;
    id_vec classes;
};

struct group_key {
    const uint32_t *machines;
    uint32_t tier;
    uint32_t devices; /* a bit for each unusual resource that is requested */
};

struct appraiser {
    struct arena scratch;
    const struct problem *problem;
    const struct market *market;
    size_t resources;
};

static struct group_key key_of(const struct appraiser *appraiser, size_t class)
{
    const struct market *market = appraiser->market;
    const struct problem *problem = appraiser->problem;
    struct group_key key = {0};
    if (market->first_fit[class] != NONE)
        key = (struct group_key){market->suitable[class].at,
                                 market->machines.at[market->first_fit[class]].tier, 0};
    EACH (need, problem->classes.at[class].needs)
        if (need->index > RESOURCE_PODS && problem->resources.at[need->index] != SYM_STORAGE &&
            !resource_is_sized(problem->resources.at[need->index]))
            key.devices |= 1U << need->index % 32;
    return key;
}

static struct appetite appetite_of(struct appraiser *appraiser, const struct group *group)
{
    struct appetite appetite = appetite_new(&appraiser->scratch, appraiser->resources);
    double *needs = NEW_ARRAY(&appraiser->scratch, double, appraiser->resources);
    EACH (id, group->classes) {
        const struct pod_class *class = &appraiser->problem->classes.at[*id];
        for (size_t r = 0; r < appraiser->resources; r++)
            needs[r] = (double)class_need(class, r);
        appetite_add(&appetite, needs, (double)class->pods.len);
    }
    return appetite;
}

static bool holds_any(const struct appraiser *appraiser, const struct group *group,
                      const struct machine *machine)
{
    EACH (id, group->classes)
        if (class_fits_room(&appraiser->problem->classes.at[*id], machine->room))
            return true;
    return false;
}

/* Sets each resource's share of the cheapest cover. Rows are scaled to a demand of 1. */
static bool price_by_lp(struct appraiser *appraiser, const struct group *group,
                        const struct appetite *appetite, double *shares)
{
    const size_t resources = appraiser->resources;
    const double *demand = appetite->total;
    double *room = NEW_ARRAY(&appraiser->scratch, double, resources);
    double *amounts = NEW_ARRAY(&appraiser->scratch, double, resources);
    int *rows = NEW_ARRAY(&appraiser->scratch, int, resources);
    const double pods = demand[RESOURCE_PODS];
    for (size_t r = 0; r < resources; r++)
        amounts[r] = demand[r] > 0;
    struct lp *lp = lp_new(amounts, resources);
    EACH (id, group->machines) {
        const struct machine *machine = &appraiser->market->machines.at[*id];
        size_t count = 0;
        if (machine->tier != group->tier || !holds_any(appraiser, group, machine))
            continue;
        for (size_t r = 0; r < resources; r++)
            room[r] = (double)machine->room[r];
        for (size_t r = 0; r < resources; r++) {
            rows[count] = (int)r;
            amounts[count] = demand[r] > 0 ? usable_room(appetite, room, r) / demand[r] * pods : 0;
            count += amounts[count] > 0;
        }
        lp_add_column(lp, MAX(money_units(machine->cost), 1e-6), rows, amounts, count);
    }
    const bool solved = lp_solve(lp);
    for (size_t r = 0; solved && r < resources; r++)
        shares[r] = MAX(lp_prices(lp)[r], 0) * pods;
    lp_free(lp);
    return solved;
}

/* With nothing to launch, the cluster's own cost is split between its resources. */
static void price_by_cluster(const struct appraiser *appraiser, const double *demand,
                             double *shares)
{
    const struct problem *problem = appraiser->problem;
    double cost = 0;
    for (uint32_t node = 0; node < problem->sites.existing; node++)
        cost += money_units(site_cost(problem, node));
    for (size_t r = 0; r < appraiser->resources; r++) {
        double supply = 0;
        EACH (node, problem->cluster->nodes)
            supply += (double)resource_capacity(node->allocatable, problem->resources.at[r]);
        shares[r] =
            MAX(cost, 1e-3) * (r == RESOURCE_PODS ? 0.05 : 0.475) * demand[r] / MAX(supply, 1);
    }
}

static const double *unit_prices(struct appraiser *appraiser, struct arena *arena,
                                 const struct group *group)
{
    const struct appetite appetite = appetite_of(appraiser, group);
    const double *demand = appetite.total;
    double *prices = NEW_ARRAY(arena, double, appraiser->resources), total = 0;
    if (!group->machines.len || !price_by_lp(appraiser, group, &appetite, prices))
        price_by_cluster(appraiser, demand, prices);
    for (size_t r = 0; r < appraiser->resources; r++)
        total += prices[r];
    for (size_t r = 0; r < appraiser->resources; r++) {
        const double token = TOKEN_SHARE * MAX(total, 1e-9) * (r <= RESOURCE_MEMORY ? 1 : 0.1);
        prices[r] = demand[r] > 0 ? MAX(prices[r], token) / demand[r] : 0;
    }
    return prices;
}

void valuation_init(struct valuation *valuation, struct arena *arena, const struct problem *problem,
                    const struct market *market)
{
    struct appraiser appraiser = {
        .problem = problem, .market = market, .resources = problem->resources.len};
    TABLE(struct group) groups = {0};
    valuation->of_class = NEW_ARRAY(arena, double, problem->classes.len);
    valuation->unit_prices = NEW_ARRAY(arena, const double *, problem->classes.len);
    for (uint32_t c = 0; c < problem->classes.len; c++) {
        if (!class_has_checks(&problem->classes.at[c]))
            continue;
        const struct group_key key = key_of(&appraiser, c);
        if (!TABLE_GET(groups, key))
            TABLE_PUT(
                &appraiser.scratch, groups, key,
                (struct group){key.machines ? market->suitable[c] : (id_vec){0}, key.tier, {0}});
        struct group *group = TABLE_GET(groups, key);
        PUSH(&appraiser.scratch, group->classes, c);
    }
    EACH (group, groups) {
        const double *prices = unit_prices(&appraiser, arena, group);
        EACH (id, group->classes) {
            valuation->unit_prices[*id] = prices;
            EACH (need, problem->classes.at[*id].needs)
                valuation->of_class[*id] += prices[need->index] * (double)need->value;
        }
    }
    arena_free(&appraiser.scratch);
}
