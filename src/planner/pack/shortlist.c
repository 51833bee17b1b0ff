#include "planner/pack/shortlist.h"

enum {
    BY_BEST_MIX,    /* as if the pods could be picked to use every resource */
    BY_AVERAGE_MIX, /* as if the node took a fair sample of them */
    BY_SEED_ALONE,
    ESTIMATES,
    MOST_BREADTH = 6,
};

/* The highest few, in order. */
struct podium {
    struct ranked places[MOST_BREADTH];
    size_t len;
    size_t cap;
};

static void podium_enter(struct podium *podium, double key, uint32_t id)
{
    if (podium->len == podium->cap && (!podium->cap || key <= podium->places[podium->len - 1].key))
        return;
    size_t i = podium->len < podium->cap ? podium->len++ : podium->len - 1;
    for (; i > 0 && podium->places[i - 1].key < key; i--)
        podium->places[i] = podium->places[i - 1];
    podium->places[i] = (struct ranked){key, id};
}

double size_penalty(const struct outlook *outlook, double cost)
{
    return cost <= outlook->ideal_cost ? 1 : 0.8 + 0.2 * outlook->ideal_cost / cost;
}

/* Estimates of the value that the machine would hold. Returns whether it has room for all. */
static bool estimate(const struct solution *solution, const struct outlook *outlook,
                     const struct machine *machine, double *held)
{
    const struct pod_class *seed = solution_class(solution, outlook->seed);
    const double *prices = solution->context->valuation.unit_prices[outlook->seed];
    const double slots = (double)MIN(machine->room[RESOURCE_PODS],
                                     MIN(solution->pod_cap, solution->problem->most_pods_per_node));
    double best_mix = 0, fraction = MIN(1, slots / outlook->pods);
    double copies = MIN(slots, MIN(solution->loose[outlook->seed], seed->most_per_node));
    const double by_slots = 1.5 * fraction * outlook->value;
    for (size_t r = 0; r < solution->problem->resources.len; r++) {
        const double room = (double)machine->room[r], demand = outlook->demand[r];
        best_mix += prices[r] * MIN(room, demand);
        if (room < fraction * demand)
            fraction = room / demand;
    }
    EACH (need, seed->needs)
        if ((double)machine->room[need->index] < copies * (double)need->value)
            copies = (double)(int64_t)((double)machine->room[need->index] / (double)need->value);
    held[BY_BEST_MIX] = MIN(best_mix, by_slots);
    held[BY_AVERAGE_MIX] = fraction * outlook->value;
    held[BY_SEED_ALONE] = copies * solution_value(solution, outlook->seed);
    return fraction >= 1;
}

static void list_once(struct shortlist *list, uint32_t machine)
{
    if (!ids_contain(list->machines, list->len, machine))
        list->machines[list->len++] = machine;
}

struct shortlist shortlist_choose(struct solution *solution, const struct outlook *outlook,
                                  id_vec machines, size_t breadth, double noise)
{
    struct podium podiums[ESTIMATES] = {
        {.cap = breadth}, {.cap = (breadth + 1) / 2}, {.cap = (breadth + 1) / 2}};
    struct shortlist list = {.len = 0};
    const double eviction = money_units(solution_class(solution, outlook->seed)->eviction_cost);
    EACH (id, machines) {
        const struct machine *machine = &solution->context->market.machines.at[*id];
        double held[ESTIMATES];
        const bool holds_all = estimate(solution, outlook, machine, held);
        const double risk = machine->interruption_rate * eviction * outlook->pods *
                            held[BY_AVERAGE_MIX] / outlook->value;
        const double cost = money_units(machine->cost) + risk;
        const double factor =
            size_penalty(outlook, cost) * (1 + noise * rng_unit(&solution->rng)) / cost;
        for (size_t e = 0; e < ESTIMATES; e++)
            podium_enter(&podiums[e], held[e] * factor, *id);
        solution->work += 2;
        /* The cheapest that has room for all is always worth a try. */
        if (holds_all &&
            (!list.len ||
             machine->cost < solution->context->market.machines.at[list.machines[0]].cost)) {
            list.machines[0] = *id;
            list.len = 1;
        }
    }
    for (size_t e = 0; e < ESTIMATES; e++)
        for (size_t i = 0; i < podiums[e].len; i++)
            list_once(&list, podiums[e].places[i].id);
    return list;
}
