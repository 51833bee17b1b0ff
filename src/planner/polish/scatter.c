/* kube-scheduler's default spreading of a workload's replicas over nodes and zones, and under
 * --strategy spread an even load, as far as either is free.
 *
 * A class may hold several workloads' pods. Such a class is spread as a whole, and its workloads
 * are dealt out evenly when the steps name their pods. */
#include "planner/draft/fit.h"
#include "planner/pack/resize.h"
#include "planner/polish/exchange.h"
#include "planner/polish/polish.h"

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
    struct draft *draft;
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
    const struct problem *problem = scatterer->draft->problem;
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
    const sym zone = scatterer->draft->context->zones[site];
    const double on_node = counts_get(&family->on_node, node),
                 in_zone = counts_get(&family->in_zone, zone);
    counts_add(&scatterer->arena, &family->on_node, node, change);
    counts_add(&scatterer->arena, &family->in_zone, zone, change);
    return change * (on_node + ZONE_WEIGHT * in_zone + (1 + ZONE_WEIGHT) * (change - 1) / 2);
}

static double count_node(struct scatterer *scatterer, uint32_t node, uint32_t site, int32_t sign)
{
    double change = 0;
    EACH (entry, draft_node(scatterer->draft, node)->entries)
        change += count_pods(scatterer, entry->class, node, site, sign * entry->count);
    return change;
}

/* By how many pairs the move of one pod would change the crowding. */
static double move_crowding(const struct scatterer *scatterer, uint32_t class, uint32_t from,
                            uint32_t to)
{
    if (class == NONE || scatterer->family_of[class] == NONE)
        return 0;
    const struct draft *draft = scatterer->draft;
    const struct family *family = &scatterer->families[scatterer->family_of[class]];
    const sym left = draft->context->zones[draft_node(draft, from)->site],
              reached = draft->context->zones[draft_node(draft, to)->site];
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
    count_pods(scatterer, class, from, draft_node(scatterer->draft, from)->site, -1);
    count_pods(scatterer, class, to, draft_node(scatterer->draft, to)->site, 1);
}

static double load_of(const struct draft *draft, const struct exchange *exchange)
{
    if (draft->problem->policy->strategy != STRATEGY_SPREAD)
        return 0;
    return LOAD_WEIGHT *
           (load_strain(draft, exchange->from, NULL) + load_strain(draft, exchange->to, NULL));
}

static bool is_no_worse(const struct draft *draft, struct score before)
{
    return draft->score.cost <= before.cost && draft->score.unmet <= before.unmet;
}

static bool try_exchange(struct scatterer *scatterer, const struct exchange *exchange)
{
    struct draft *draft = scatterer->draft;
    const struct score before = draft->score;
    const double load = load_of(draft, exchange), change = exchange_crowding(scatterer, exchange);
    draft->work += 12;
    if (!(change < -1e-9 || load > 0) || !exchange_pods(scatterer->search, exchange) ||
        !exchange_conclude(scatterer->search, before,
                           change + load_of(draft, exchange) - load < -1e-9 &&
                               is_no_worse(draft, before)))
        return false;
    count_move(scatterer, exchange->class, exchange->from, exchange->to);
    count_move(scatterer, exchange->other, exchange->to, exchange->from);
    return true;
}

static bool try_other_zones(struct scatterer *scatterer, uint32_t node)
{
    struct draft *draft = scatterer->draft;
    const id_vec siblings = sibling_sites(draft, node);
    const uint32_t own = draft_node(draft, node)->site;
    EACH (site, siblings) {
        const struct score before = draft->score;
        double change = count_node(scatterer, node, own, -1);
        change += count_node(scatterer, node, *site, 1);
        draft->work += 6 * draft_node(draft, node)->entries.len;
        if (change < -1e-9 && node_relaunch(draft, node, *site) &&
            exchange_conclude(scatterer->search, before, is_no_worse(draft, before)))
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
    const struct draft *draft = scatterer->draft;
    if (!draft_node(draft, node)->open ||
        !entry_arrivals(occupancy_entry(&draft->occupancy, class, node)))
        return false;
    if (draft->problem->policy->strategy == STRATEGY_SPREAD || scatterer->family_of[class] == NONE)
        return draft->problem->policy->strategy == STRATEGY_SPREAD;
    const struct family *family = &scatterer->families[scatterer->family_of[class]];
    return counts_get(&family->on_node, node) > 1 ||
           (by_zone_too &&
            counts_get(&family->in_zone, draft->context->zones[draft_node(draft, node)->site]) > 1);
}

static bool scatter_node(struct scatterer *scatterer, uint32_t node, bool by_zone_too)
{
    enum {
        DRAWS = 8
    };
    struct draft *draft = scatterer->draft;
    bool helped = false;
    for (size_t i = 0; i < draft_node(draft, node)->entries.len; i++) {
        struct exchange exchange = {draft_node(draft, node)->entries.at[i].class, node, NONE, NONE};
        for (int misses = 0;
             misses < DRAWS && is_crowded(scatterer, exchange.class, node, by_zone_too); misses++) {
            if (exchange_draw(draft, &exchange) && try_exchange(scatterer, &exchange)) {
                helped = true;
                misses = -1;
            }
        }
        draft->work += 4;
    }
    if (node_is_launched(&draft->occupancy, node) && draft_node(draft, node)->open)
        helped |= try_other_zones(scatterer, node);
    return helped;
}

void scatter_replicas(struct search *search)
{
    enum {
        IDLE_ROUNDS = 12
    };
    struct draft *draft = search->draft;
    struct scatterer scatterer = {.search = search, .draft = draft};
    const uint64_t limit = draft->work + search->budget.scattering;
    find_families(&scatterer);
    draft->pod_cap = 1;
    draft->occupancy.strictness = CHECK_SETTLED;
    for (uint32_t node = 0; node < draft->occupancy.nodes.len; node++) {
        count_node(&scatterer, node, draft_node(draft, node)->site, 1);
        if (node_is_launched(&draft->occupancy, node))
            draft->pod_cap = MAX(draft->pod_cap, draft_node(draft, node)->pods);
    }
    for (int idle = 0, round = 0; idle < IDLE_ROUNDS && draft_has_time(draft, limit);
         idle++, round++)
        for (uint32_t node = 0; node < draft->occupancy.nodes.len && draft_has_time(draft, limit);
             node++)
            if (draft->notes.at[node].arrivals && scatter_node(&scatterer, node, round > 0))
                idle = 0;
    draft->pod_cap = INT32_MAX;
    arena_free(&scatterer.arena);
}
