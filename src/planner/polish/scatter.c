/* kube-scheduler's default spreading of a workload's replicas over nodes and zones, and under
 * --strategy spread an even load, as far as either is free.
 *
 * A class may hold several workloads' pods. Such a class is spread as a whole, and its workloads
 * are dealt out evenly when the steps name their pods. */
#include "planner/pack/resize.h"
#include "planner/polish/exchange.h"
#include "planner/polish/polish.h"
#include "planner/solution/fit.h"

/* Two replicas in one zone count for this much of two on one node. */
#define ZONE_WEIGHT 0.05

/* So that under --strategy spread a tenth of a node's load outweighs a pair of replicas. */
#define LOAD_WEIGHT 200

struct family {
    struct counts on_node;
    struct counts in_zone;
};

struct scatterer {
    struct search *search;
    struct solution *solution;
    struct arena arena;
    uint32_t *family_of; /* by class; NONE if it is not spread */
    struct family *families;
};

static bool is_spread_by_default(const struct pod *pod)
{
    return !pod->ignored && !pod->terminating && !pod->spec->spreads.len &&
           !pod->spec->soft_spreads.len && pod_is_replica(pod);
}

/* The pods of one spec, whose classes differ only in where they stand. */
struct kin {
    struct workload_key first_owner;
    bool has_many_owners;
    bool has_siblings;
};

static void find_families(struct scatterer *scatterer)
{
    const struct problem *problem = scatterer->solution->problem;
    struct interner owners = {.arena = &scatterer->arena}, names = {.arena = &scatterer->arena};
    TABLE(struct kin) by_spec = {0};
    EACH (pod, problem->cluster->pods) {
        const struct workload_key owner = pod_owner_key(problem->cluster, pod);
        uint32_t id;
        if (!is_spread_by_default(pod))
            continue;
        if (!TABLE_GET(by_spec, pod->spec))
            TABLE_PUT(&scatterer->arena, by_spec, pod->spec, (struct kin){.first_owner = owner});
        struct kin *kin = TABLE_GET(by_spec, pod->spec);
        kin->has_many_owners |= memcmp(&kin->first_owner, &owner, sizeof owner) != 0;
        kin->has_siblings |= !intern_new(&owners, &owner, sizeof owner, &id);
    }
    scatterer->family_of = NEW_ARRAY(&scatterer->arena, uint32_t, problem->classes.len);
    for (size_t c = 0; c < problem->classes.len; c++) {
        const struct pod *pod = problem->classes.at[c].sample;
        const struct kin *kin = is_spread_by_default(pod) ? TABLE_GET(by_spec, pod->spec) : NULL;
        if (kin && !kin->has_many_owners)
            scatterer->family_of[c] = intern(&names, &kin->first_owner, sizeof kin->first_owner);
        else
            scatterer->family_of[c] =
                kin && kin->has_siblings ? intern(&names, &pod->spec, sizeof pod->spec) : NONE;
    }
    scatterer->families = NEW_ARRAY(&scatterer->arena, struct family, names.keys.len);
}

/* Counts pods in or out, and returns by how many pairs that changes the crowding. */
static double count_pods(struct scatterer *scatterer, uint32_t class, uint32_t node, uint32_t site,
                         int32_t change)
{
    if (scatterer->family_of[class] == NONE || !change)
        return 0;
    struct family *family = &scatterer->families[scatterer->family_of[class]];
    const sym zone = scatterer->solution->context->zones[site];
    const double on_node = counts_get(&family->on_node, node),
                 in_zone = counts_get(&family->in_zone, zone);
    counts_add(&scatterer->arena, &family->on_node, node, change);
    counts_add(&scatterer->arena, &family->in_zone, zone, change);
    return change * (on_node + ZONE_WEIGHT * in_zone + (1 + ZONE_WEIGHT) * (change - 1) / 2);
}

static double count_node(struct scatterer *scatterer, uint32_t node, uint32_t site, int32_t sign)
{
    double change = 0;
    EACH (entry, solution_node(scatterer->solution, node)->entries)
        change += count_pods(scatterer, entry->class, node, site, sign * entry->count);
    return change;
}

/* By how many pairs the move of one pod would change the crowding. */
static double move_crowding(const struct scatterer *scatterer, uint32_t class, uint32_t from,
                            uint32_t to)
{
    if (class == NONE || scatterer->family_of[class] == NONE)
        return 0;
    const struct solution *solution = scatterer->solution;
    const struct family *family = &scatterer->families[scatterer->family_of[class]];
    const sym left = solution->context->zones[solution_node(solution, from)->site],
              reached = solution->context->zones[solution_node(solution, to)->site];
    const int32_t in_zones = left == reached ? 0
                                             : counts_get(&family->in_zone, reached) -
                                                   counts_get(&family->in_zone, left) + 1;
    return counts_get(&family->on_node, to) - counts_get(&family->on_node, from) + 1 +
           ZONE_WEIGHT * in_zones;
}

static double exchange_crowding(const struct scatterer *scatterer, const struct exchange *exchange)
{
    if (exchange->other != NONE &&
        scatterer->family_of[exchange->other] == scatterer->family_of[exchange->class])
        return 0;
    return move_crowding(scatterer, exchange->class, exchange->from, exchange->to) +
           move_crowding(scatterer, exchange->other, exchange->to, exchange->from);
}

static void count_move(struct scatterer *scatterer, uint32_t class, uint32_t from, uint32_t to)
{
    if (class == NONE)
        return;
    count_pods(scatterer, class, from, solution_node(scatterer->solution, from)->site, -1);
    count_pods(scatterer, class, to, solution_node(scatterer->solution, to)->site, 1);
}

static double load_of(const struct solution *solution, const struct exchange *exchange)
{
    if (solution->problem->policy->strategy != STRATEGY_SPREAD)
        return 0;
    return LOAD_WEIGHT * (load_strain(solution, exchange->from, NULL) +
                          load_strain(solution, exchange->to, NULL));
}

static bool is_no_worse(const struct solution *solution, struct score before)
{
    return solution->score.cost <= before.cost && solution->score.unmet <= before.unmet;
}

static bool try_exchange(struct scatterer *scatterer, const struct exchange *exchange)
{
    struct solution *solution = scatterer->solution;
    const struct score before = solution->score;
    const double load = load_of(solution, exchange),
                 change = exchange_crowding(scatterer, exchange);
    solution->work += 12;
    if (!(change < -1e-9 || load > 0) || !exchange_pods(scatterer->search, exchange) ||
        !exchange_conclude(scatterer->search, before,
                           change + load_of(solution, exchange) - load < -1e-9 &&
                               is_no_worse(solution, before)))
        return false;
    count_move(scatterer, exchange->class, exchange->from, exchange->to);
    count_move(scatterer, exchange->other, exchange->to, exchange->from);
    return true;
}

static bool try_other_zones(struct scatterer *scatterer, uint32_t node)
{
    struct solution *solution = scatterer->solution;
    const id_vec siblings = sibling_sites(solution, node);
    const uint32_t own = solution_node(solution, node)->site;
    EACH (site, siblings) {
        const struct score before = solution->score;
        double change = count_node(scatterer, node, own, -1);
        change += count_node(scatterer, node, *site, 1);
        solution->work += 6 * solution_node(solution, node)->entries.len;
        if (change < -1e-9 && node_relaunch(solution, node, *site) &&
            exchange_conclude(scatterer->search, before, is_no_worse(solution, before)))
            return true;
        count_node(scatterer, node, *site, -1);
        count_node(scatterer, node, own, 1);
    }
    return false;
}

/* Whether a move could help: the pod has a sibling on its node, or more than one in its zone. */
static bool is_crowded(const struct scatterer *scatterer, uint32_t class, uint32_t node,
                       bool by_zone_too)
{
    const struct solution *solution = scatterer->solution;
    if (!solution_node(solution, node)->open ||
        !entry_arrivals(occupancy_entry(&solution->occupancy, class, node)))
        return false;
    if (solution->problem->policy->strategy == STRATEGY_SPREAD ||
        scatterer->family_of[class] == NONE)
        return solution->problem->policy->strategy == STRATEGY_SPREAD;
    const struct family *family = &scatterer->families[scatterer->family_of[class]];
    return counts_get(&family->on_node, node) > 1 ||
           (by_zone_too &&
            counts_get(&family->in_zone,
                       solution->context->zones[solution_node(solution, node)->site]) > 1);
}

static bool scatter_node(struct scatterer *scatterer, uint32_t node, bool by_zone_too)
{
    enum {
        DRAWS = 8
    };
    struct solution *solution = scatterer->solution;
    bool helped = false;
    for (size_t i = 0; i < solution_node(solution, node)->entries.len; i++) {
        struct exchange exchange = {solution_node(solution, node)->entries.at[i].class, node, NONE,
                                    NONE};
        for (int misses = 0;
             misses < DRAWS && is_crowded(scatterer, exchange.class, node, by_zone_too); misses++) {
            if (exchange_draw(solution, &exchange) && try_exchange(scatterer, &exchange)) {
                helped = true;
                misses = -1;
            }
        }
        solution->work += 4;
    }
    if (node_is_launched(&solution->occupancy, node) && solution_node(solution, node)->open)
        helped |= try_other_zones(scatterer, node);
    return helped;
}

void scatter_replicas(struct search *search)
{
    enum {
        IDLE_ROUNDS = 12
    };
    struct solution *solution = search->solution;
    struct scatterer scatterer = {.search = search, .solution = solution};
    const uint64_t limit = solution->work + search->budget.scattering;
    find_families(&scatterer);
    solution->pod_cap = 1;
    solution->occupancy.strictness = CHECK_SETTLED;
    for (uint32_t node = 0; node < solution->occupancy.nodes.len; node++) {
        count_node(&scatterer, node, solution_node(solution, node)->site, 1);
        if (node_is_launched(&solution->occupancy, node))
            solution->pod_cap = MAX(solution->pod_cap, solution_node(solution, node)->pods);
    }
    for (int idle = 0, round = 0; idle < IDLE_ROUNDS && solution_has_time(solution, limit);
         idle++, round++)
        for (uint32_t node = 0;
             node < solution->occupancy.nodes.len && solution_has_time(solution, limit); node++)
            if (solution->notes.at[node].arrivals && scatter_node(&scatterer, node, round > 0))
                idle = 0;
    solution->pod_cap = INT32_MAX;
    arena_free(&scatterer.arena);
}
