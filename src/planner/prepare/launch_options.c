#include "planner/prepare/launch_options.h"

#include "base/rng.h"

struct builder {
    struct arena *arena;
    struct arena scratch;
    const struct problem *problem;
    struct launch_options *launch_options;
    uint64_t *signatures; /* by site: equal where no pod and no rule can tell two offers apart */
};

struct candidate {
    struct launch_option option;
    uint64_t signature;
    uint32_t pool;
};

typedef VEC(struct candidate) candidate_vec;

/* A running spot node is counted this much cheaper than it is. Two prices that each vary by 2% then
 * never cause a replacement. */
#define SPOT_INERTIA_PERCENT 5

/* The pods that a node is bought for give way to others, which are like the rest of the pool's.
 * Those would fill either its cores or its memory, and leave some of the other unused. */
static money stranding_cost(const struct problem *problem, uint32_t site, const struct pool *pool)
{
    if (pool->memory_per_core <= 0)
        return 0;
    const amount_list room = site_allocatable(&problem->sites, site);
    const double cores = (double)amount_of(room, SYM_CPU) / 1000,
                 bytes = (double)amount_of(room, SYM_MEMORY),
                 unused = MAX(cores - bytes / pool->memory_per_core,
                              (bytes - cores * pool->memory_per_core) / BYTES_PER_CORE);
    return MIN((money)(unused * (double)problem->policy->stranded_core_cost),
               site_price(&problem->sites, site) / 2);
}

money site_cost(const struct problem *problem, uint32_t site)
{
    const bool exists = site < problem->sites.existing;
    money price = site_price(&problem->sites, site);
    if (exists && problem->cluster->nodes.at[site].capacity_type == SYM_SPOT)
        price -= price / 100 * SPOT_INERTIA_PERCENT;
    if (!exists && problem->policy->has_churn) {
        const struct pool *pool = &problem->cluster->pools.at[site_pool(&problem->sites, site)];
        const money least = pool->least_price;
        price += stranding_cost(problem, site, pool);
        /* Of two that would both do, the cheaper is still chosen. */
        price = MAX(price, least - (least - price) / 8);
        price += (money)((double)price * problem->policy->overlap_share);
    }
    /* Even a node without a price is worth removing once it is empty. */
    return MAX(price + problem->policy->node_fee, 1);
}

uint32_t site_tier(const struct launch_options *launch_options, const struct problem *problem,
                   uint32_t site)
{
    const uint32_t pool = site_pool(&problem->sites, site);
    return pool == NONE ? launch_options->last_tier : launch_options->tier_of_pool[pool];
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    return rng_next(&(struct rng){hash * 31 + more});
}

static void assign_tiers(struct builder *builder)
{
    const struct cluster *cluster = builder->problem->cluster;
    id_vec weights = {0};
    builder->launch_options->tier_of_pool = NEW_ARRAY(builder->arena, uint32_t, cluster->pools.len);
    EACH (pool, cluster->pools)
        ids_add(&builder->scratch, &weights, (uint32_t)pool->weight);
    for (size_t p = 0; p < cluster->pools.len; p++)
        EACH (weight, weights)
            builder->launch_options->tier_of_pool[p] +=
                *weight > (uint32_t)cluster->pools.at[p].weight;
    builder->launch_options->last_tier = (uint32_t)MAX(weights.len, 1) - 1;
}

static void sign_set(struct builder *builder, struct interner *seen, const bitword *set)
{
    const struct sites *sites = &builder->problem->sites;
    uint32_t id;
    if (!intern_new(seen, &set, sizeof set, &id))
        return;
    for (uint32_t site = bitset_next(set, sites->existing, sites->count); site < sites->count;
         site = bitset_next(set, site + 1, sites->count))
        builder->signatures[site] = mix(builder->signatures[site], id + 1);
}

static void sign_column(struct builder *builder, struct interner *seen, const uint32_t *column)
{
    const struct sites *sites = &builder->problem->sites;
    uint32_t id;
    if (!intern_new(seen, &column, sizeof column, &id))
        return;
    for (uint32_t site = sites->existing; site < sites->count; site++)
        builder->signatures[site] = mix(builder->signatures[site], column[site]);
}

static void sign_offers(struct builder *builder)
{
    const struct problem *problem = builder->problem;
    struct interner seen = {.arena = &builder->scratch};
    builder->signatures = NEW_ARRAY(&builder->scratch, uint64_t, problem->sites.count);
    EACH (class, problem->classes) {
        if (class_has_checks(class) || (class->role == ROLE_DAEMON && class->counted_by.len))
            sign_set(builder, &seen, class->sites);
        EACH (site_preference, class->site_preferences)
            sign_set(builder, &seen, site_preference->sites);
    }
    EACH (counter, problem->counters) {
        sign_set(builder, &seen, counter->scope);
        sign_column(builder, &seen, counter->domains);
    }
    EACH (column, problem->distinctions)
        sign_column(builder, &seen, *column);
}

/* Pools with limits or minValues compete only with themselves. */
static uint64_t pool_signature(const struct builder *builder, uint32_t pool)
{
    const struct pool *given = &builder->problem->cluster->pools.at[pool];
    return mix(builder->launch_options->tier_of_pool[pool],
               given->limits.len || given->min_values.len ? pool + 1 : 0);
}

/* Offers that commitments cover compete only with those that the same ones cover. */
static uint64_t usage_signature(const struct node_usage *usage)
{
    uint64_t signature = 0;
    for (enum price_part part = 0; usage && part < PRICE_PARTS; part++)
        signature = mix(signature, usage->amounts[part] ? usage->groups[part] + 1 : 0);
    return signature;
}

static candidate_vec group_offers(struct builder *builder)
{
    const struct problem *problem = builder->problem;
    const struct sites *sites = &problem->sites;
    candidate_vec candidates = {0};
    size_t type_start = 0;
    for (uint32_t site = sites->existing; site < sites->count; site++) {
        const struct offer *offer = site_offer(sites, site);
        const struct empty_node *empty_node = site_empty_node(problem, site);
        if (site > sites->existing &&
            (offer[-1].type != offer->type || offer[-1].pool != offer->pool))
            type_start = candidates.len;
        if (!empty_node->usable || !problem->policy->launch ||
            problem->cluster->pools.at[offer->pool].is_static)
            continue;
        const struct launch_option option = {site_cost(problem, site),
                                             offer->offering->interruption_rate,
                                             builder->launch_options->tier_of_pool[offer->pool],
                                             empty_node->room,
                                             {0},
                                             site_usage(sites, site)};
        size_t i = type_start;
        while (i < candidates.len &&
               (candidates.at[i].option.cost != option.cost ||
                candidates.at[i].option.room != option.room ||
                candidates.at[i].option.usage != option.usage ||
                candidates.at[i].option.interruption_rate != option.interruption_rate))
            i++;
        if (i == candidates.len)
            PUSH(&builder->scratch, candidates,
                 (struct candidate){
                     option, pool_signature(builder, offer->pool) + usage_signature(option.usage),
                     offer->pool});
        PUSH(&builder->scratch, candidates.at[i].option.sites, site);
        candidates.at[i].signature += mix(builder->signatures[site], 0);
    }
    return candidates;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct launch_option *a = left, *b = right;
    if (a->tier != b->tier)
        return COMPARE(a->tier, b->tier);
    if (a->cost != b->cost)
        return COMPARE(a->cost, b->cost);
    for (size_t r = RESOURCE_CPU; r <= RESOURCE_PODS; r++)
        if (a->room[r] != b->room[r])
            return COMPARE(b->room[r], a->room[r]);
    return COMPARE(a->sites.at[0], b->sites.at[0]);
}

static money uncoverable_cost(const struct launch_option *option)
{
    const money *amounts = option->usage->amounts;
    return option->cost - amounts[PART_CPU] - amounts[PART_MEMORY] - amounts[PART_REST];
}

/* For two candidates of one signature, of which `cheaper` costs no more. */
static bool dominates(const struct problem *problem, const struct candidate *cheaper,
                      const struct candidate *other)
{
    const amount_list its = site_capacity(&problem->sites, cheaper->option.sites.at[0]);
    const amount_list others = site_capacity(&problem->sites, other->option.sites.at[0]);
    for (size_t r = 0; r < problem->resources.len; r++)
        if (cheaper->option.room[r] < other->option.room[r])
            return false;
    EACH (limit, problem->cluster->pools.at[other->pool].limits)
        if (amount_of(its, limit->resource) > amount_of(others, limit->resource))
            return false;
    for (enum price_part part = 0; other->option.usage && part < PRICE_PARTS; part++)
        if (cheaper->option.usage->amounts[part] > other->option.usage->amounts[part])
            return false;
    if (other->option.usage &&
        uncoverable_cost(&cheaper->option) > uncoverable_cost(&other->option))
        return false;
    return cheaper->option.interruption_rate <= other->option.interruption_rate;
}

static void keep_undominated(struct builder *builder, candidate_vec candidates)
{
    TABLE(id_vec) kept = {0};
    SORT(candidates, compare_candidates);
    for (uint32_t c = 0; c < candidates.len; c++) {
        struct candidate *candidate = &candidates.at[c];
        if (!TABLE_GET(kept, candidate->signature))
            TABLE_PUT(&builder->scratch, kept, candidate->signature, (id_vec){0});
        id_vec *rivals = TABLE_GET(kept, candidate->signature);
        size_t i = rivals->len;
        while (i > 0 && !dominates(builder->problem, &candidates.at[rivals->at[i - 1]], candidate))
            i--;
        if (i > 0)
            continue;
        id_vec *sites = &candidate->option.sites;
        sites->at = arena_copy(builder->arena, sites->at, sites->len * sizeof *sites->at);
        PUSH(&builder->scratch, *rivals, c);
        PUSH(builder->arena, builder->launch_options->all, candidate->option);
    }
}

struct suitability {
    id_vec options;
    float selectivity;
};

static struct suitability find_suitable(struct builder *builder, struct interner *lists,
                                        const bitword *allowed)
{
    const struct launch_options *launch_options = builder->launch_options;
    id_vec options = {0};
    size_t all = 0, accepted = 0;
    for (uint32_t m = 0; m < launch_options->all.len; m++) {
        const size_t before = accepted;
        EACH (site, launch_options->all.at[m].sites)
            accepted += bit_test(allowed, *site);
        all += launch_options->all.at[m].sites.len;
        if (accepted > before)
            PUSH(&builder->scratch, options, m);
    }
    options.at = (uint32_t *)intern_copy(lists, options.at, options.len * sizeof *options.at);
    return (struct suitability){options, all ? 1 - (float)accepted / (float)all : 0};
}

static void match_classes(struct builder *builder)
{
    const struct problem *problem = builder->problem;
    struct launch_options *launch_options = builder->launch_options;
    struct interner lists = {.arena = builder->arena};
    TABLE(struct suitability) known = {0};
    launch_options->suitable = NEW_ARRAY(builder->arena, id_vec, problem->classes.len);
    launch_options->first_fit = NEW_ARRAY(builder->arena, uint32_t, problem->classes.len);
    launch_options->own_tier = NEW_ARRAY(builder->arena, uint32_t, problem->classes.len);
    launch_options->selectivity = NEW_ARRAY(builder->arena, float, problem->classes.len);
    for (size_t c = 0; c < problem->classes.len; c++) {
        const struct pod_class *class = &problem->classes.at[c];
        launch_options->first_fit[c] = NONE;
        /* A pending DaemonSet pod never causes a launch. */
        if (!class_has_checks(class) || class->is_agent)
            continue;
        if (!TABLE_GET(known, class->sites))
            TABLE_PUT(&builder->scratch, known, class->sites,
                      find_suitable(builder, &lists, class->sites));
        const struct suitability *found = TABLE_GET(known, class->sites);
        launch_options->own_tier[c] = class->role == ROLE_MOVABLE
                                          ? site_tier(launch_options, problem, class->sample->node)
                                          : 0;
        launch_options->suitable[c] = found->options;
        launch_options->selectivity[c] = found->selectivity;
        for (size_t i = 0; i < found->options.len && launch_options->first_fit[c] == NONE; i++)
            if (class_fits_room(class, launch_options->all.at[found->options.at[i]].room))
                launch_options->first_fit[c] = found->options.at[i];
    }
}

void launch_options_init(struct launch_options *launch_options, struct arena *arena,
                         const struct problem *problem)
{
    struct builder builder = {.arena = arena, .problem = problem, .launch_options = launch_options};
    *launch_options = (struct launch_options){0};
    for (uint32_t site = 0; site < problem->sites.count; site++)
        launch_options->has_interruptions |= site_interruption_rate(&problem->sites, site) > 0;
    EACH (pool, problem->cluster->pools)
        launch_options->has_limits |= pool->limits.len > 0;
    EACH (commitment, problem->cluster->commitments)
        launch_options->has_limits |=
            commitment_is_reservation(commitment) && !commitment->is_implied;
    assign_tiers(&builder);
    sign_offers(&builder);
    keep_undominated(&builder, group_offers(&builder));
    match_classes(&builder);
    arena_free(&builder.scratch);
}
