#include "planner/explain/alternatives.h"

#define ABOUT_THE_PRICE 1.25

/* The most that Karpenter hands to a cloud. */
enum {
    MOST_TYPES = 60
};

/* DaemonSets that hold ports or that rules count must be the same on both. */
static bool has_no_other_daemons(const struct problem *problem, uint32_t site, uint32_t than)
{
    const id_vec others = site_empty_node(problem, than)->daemons;
    EACH (daemon, site_empty_node(problem, site)->daemons)
        if (problem->classes.at[*daemon].counted_by.len &&
            !ids_contain(others.at, others.len, *daemon))
            return false;
    return true;
}

static bool counts_alike(const struct solution *solution, uint32_t node, uint32_t site)
{
    const struct node_state *node_state = solution_node(solution, node);
    EACH (entry, node_state->entries) {
        EACH (id, solution_class(solution, entry->class)->counted_by) {
            const struct topology_counter *counter = &solution->problem->counters.at[*id];
            if (counter->domains[site] != counter->domains[node_state->site] ||
                bit_test(counter->scope, site) != bit_test(counter->scope, node_state->site))
                return false;
        }
    }
    EACH (column, solution->problem->distinctions)
        if ((*column)[site] != (*column)[node_state->site])
            return false;
    return has_no_other_daemons(solution->problem, site, node_state->site) &&
           has_no_other_daemons(solution->problem, node_state->site, site);
}

static bool is_within_limits(const struct solution *solution, uint32_t own, uint32_t site)
{
    const struct sites *sites = &solution->problem->sites;
    const uint32_t pool = site_pool(sites, own);
    const amount_list limits = solution->problem->cluster->pools.at[pool].limits;
    for (size_t i = 0; i < limits.len; i++) {
        const int64_t more = limit_share(sites, site, limits.at[i].resource) -
                             limit_share(sites, own, limits.at[i].resource);
        if (more > 0 &&
            solution->occupancy.pool_used[pool][i] + (double)more > (double)limits.at[i].value)
            return false;
    }
    return true;
}

/* A pod's image may need this architecture and OS, and a dedication's taints depend on the type. */
static bool is_interchangeable(const struct cluster *cluster, const struct offer *a,
                               const struct offer *b)
{
    return a->offering->zone == b->offering->zone &&
           a->offering->capacity_type == b->offering->capacity_type &&
           a->offering->reservation == b->offering->reservation && a->chosen.at == b->chosen.at &&
           a->taints.len == b->taints.len &&
           (a->taints.at == b->taints.at ||
            memcmp(a->taints.at, b->taints.at, a->taints.len * sizeof *a->taints.at) == 0) &&
           offer_label(cluster, a, SYM_ARCH) == offer_label(cluster, b, SYM_ARCH) &&
           offer_label(cluster, a, SYM_OS) == offer_label(cluster, b, SYM_OS);
}

/* A cloud chooses among the types by their list prices. */
static bool is_covered_alike(const struct sites *sites, uint32_t own, uint32_t site)
{
    const struct node_usage *planned = site_usage(sites, own), *other = site_usage(sites, site);
    return !planned || (other && memcmp(planned->groups, other->groups, sizeof other->groups) == 0);
}

/* A cloud takes the cheapest type on the list. So it is not offered one that the plan has passed
 * over for its shape. */
static bool would_displace(const struct problem *problem, uint32_t own, uint32_t site)
{
    return site_price(&problem->sites, site) < site_price(&problem->sites, own) &&
           site_cost(problem, site) > site_cost(problem, own);
}

/* Cheapest first, after the node's own site. */
static ranked_vec list_substitutes(struct solution *solution, uint32_t node)
{
    const struct sites *sites = &solution->problem->sites;
    const uint32_t own = solution_node(solution, node)->site;
    const struct offer *planned = site_offer(sites, own);
    ranked_vec found = {0};
    for (uint32_t o = sites->offered.first[planned->pool];
         o < sites->offered.first[planned->pool + 1]; o++) {
        const struct offer *offer = &sites->offered.offers.at[o];
        const uint32_t site = sites->existing + o;
        if (is_interchangeable(solution->problem->cluster, offer, planned) &&
            site_could_hold(&solution->occupancy, node, NULL, site) &&
            counts_alike(solution, node, site))
            PUSH(&solution->scratch, found,
                 (struct ranked){site == own ? -1 : (double)offer->offering->price, site});
    }
    SORT(found, ranked_compare);
    return found;
}

/* Returns whether minValues needs any of the offer's values, and if so notes them. */
static bool adds_variety(struct solution *solution, const struct offer *offer, id_vec *seen)
{
    const struct pool *pool = &solution->problem->cluster->pools.at[offer->pool];
    bool needed = false;
    for (size_t i = 0; i < pool->min_values.len; i++) {
        const sym value =
            offer_label(solution->problem->cluster, offer, pool->min_values.at[i].key);
        needed |= value != NONE && seen[i].len < pool->min_values.at[i].count &&
                  !ids_contain(seen[i].at, seen[i].len, value);
    }
    for (size_t i = 0; needed && i < pool->min_values.len; i++) {
        const sym value =
            offer_label(solution->problem->cluster, offer, pool->min_values.at[i].key);
        if (value != NONE)
            ids_add(&solution->scratch, &seen[i], value);
    }
    return needed;
}

sym_list list_alternatives(struct solution *solution, uint32_t node, struct arena *arena)
{
    const struct sites *sites = &solution->problem->sites;
    const uint32_t own = solution_node(solution, node)->site;
    const struct offer *planned = site_offer(sites, own);
    const struct pool *pool = &solution->problem->cluster->pools.at[planned->pool];
    VEC(sym) types = {0};
    if (planned->offering->capacity_type != SYM_SPOT && !pool->min_values.len &&
        !solution->problem->policy->offers_alternatives)
        return (sym_list){0};
    const struct arena_point scratch = arena_mark(&solution->scratch);
    const ranked_vec substitutes = list_substitutes(solution, node);
    id_vec *seen = NEW_ARRAY(&solution->scratch, id_vec, pool->min_values.len);
    bool *is_needed = NEW_ARRAY(&solution->scratch, bool, substitutes.len);
    size_t spare = MOST_TYPES;
    /* The types that minValues needs are chosen first. */
    for (size_t i = 0; i < substitutes.len && spare; i++) {
        is_needed[i] = adds_variety(solution, site_offer(sites, substitutes.at[i].id), seen) || !i;
        spare -= is_needed[i];
    }
    for (size_t i = 0; i < substitutes.len; i++) {
        const struct ranked substitute = substitutes.at[i];
        const bool is_near = !is_needed[i] && spare &&
                             substitute.key <= ABOUT_THE_PRICE * (double)planned->offering->price &&
                             is_within_limits(solution, own, substitute.id) &&
                             is_covered_alike(sites, own, substitute.id) &&
                             !would_displace(solution->problem, own, substitute.id);
        spare -= is_near;
        if (is_needed[i] || is_near)
            PUSH(arena, types, site_offer(sites, substitute.id)->type->name);
    }
    arena_rewind(&solution->scratch, scratch);
    return (sym_list){types.at, types.len};
}
