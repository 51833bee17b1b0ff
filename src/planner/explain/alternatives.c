#include "planner/explain/alternatives.h"

#define ABOUT_THE_PRICE 1.25

/* The most that Karpenter hands to a cloud. */
enum {
    MOST_TYPES = 60
};

/* DaemonSets that hold ports or that rules count must be the same on both. */
static bool has_no_other_daemons(const struct problem *problem, uint32_t site, uint32_t than)
{
    const id_vec others = site_shell(problem, than)->daemons;
    EACH (daemon, site_shell(problem, site)->daemons)
        if (problem->classes.at[*daemon].feeds.len && !ids_contain(others.at, others.len, *daemon))
            return false;
    return true;
}

static bool counts_alike(const struct draft *draft, uint32_t node, uint32_t site)
{
    const struct berth *berth = draft_node(draft, node);
    EACH (entry, berth->entries) {
        EACH (id, draft_class(draft, entry->class)->feeds) {
            const struct tally *tally = &draft->problem->tallies.at[*id];
            if (tally->domains[site] != tally->domains[berth->site] ||
                bit_test(tally->scope, site) != bit_test(tally->scope, berth->site))
                return false;
        }
    }
    EACH (column, draft->problem->distinctions)
        if ((*column)[site] != (*column)[berth->site])
            return false;
    return has_no_other_daemons(draft->problem, site, berth->site) &&
           has_no_other_daemons(draft->problem, berth->site, site);
}

static bool is_within_limits(const struct draft *draft, uint32_t own, uint32_t site)
{
    const struct sites *sites = &draft->problem->sites;
    const uint32_t pool = site_pool(sites, own);
    const amount_list limits = draft->problem->cluster->pools.at[pool].limits;
    for (size_t i = 0; i < limits.len; i++) {
        const int64_t more = limit_share(sites, site, limits.at[i].resource) -
                             limit_share(sites, own, limits.at[i].resource);
        if (more > 0 &&
            draft->occupancy.pool_used[pool][i] + (double)more > (double)limits.at[i].value)
            return false;
    }
    return true;
}

/* No pod says which images it has, and a dedication's taints depend on the type. */
static bool is_interchangeable(const struct cluster *cluster, const struct offer *a,
                               const struct offer *b)
{
    return a->offering->zone == b->offering->zone &&
           a->offering->capacity_type == b->offering->capacity_type &&
           a->chosen.at == b->chosen.at && a->taints.len == b->taints.len &&
           (a->taints.at == b->taints.at ||
            memcmp(a->taints.at, b->taints.at, a->taints.len * sizeof *a->taints.at) == 0) &&
           offer_label(cluster, a, SYM_ARCH) == offer_label(cluster, b, SYM_ARCH) &&
           offer_label(cluster, a, SYM_OS) == offer_label(cluster, b, SYM_OS);
}

/* Cheapest first, after the node's own site. */
static ranked_vec list_substitutes(struct draft *draft, uint32_t node)
{
    const struct sites *sites = &draft->problem->sites;
    const uint32_t own = draft_node(draft, node)->site;
    const struct offer *planned = site_offer(sites, own);
    ranked_vec found = {0};
    for (uint32_t o = sites->offered.first[planned->pool];
         o < sites->offered.first[planned->pool + 1]; o++) {
        const struct offer *offer = &sites->offered.offers.at[o];
        const uint32_t site = sites->existing + o;
        if (is_interchangeable(draft->problem->cluster, offer, planned) &&
            site_could_hold(&draft->occupancy, node, NULL, site) && counts_alike(draft, node, site))
            PUSH(&draft->scratch, found,
                 (struct ranked){site == own ? -1 : (double)offer->offering->price, site});
    }
    SORT(found, ranked_compare);
    return found;
}

/* Returns whether minValues needs any of the offer's values, and if so notes them. */
static bool adds_variety(struct draft *draft, const struct offer *offer, id_vec *seen)
{
    const struct pool *pool = &draft->problem->cluster->pools.at[offer->pool];
    bool needed = false;
    for (size_t i = 0; i < pool->min_values.len; i++) {
        const sym value = offer_label(draft->problem->cluster, offer, pool->min_values.at[i].key);
        needed |= value != NONE && seen[i].len < pool->min_values.at[i].count &&
                  !ids_contain(seen[i].at, seen[i].len, value);
    }
    for (size_t i = 0; needed && i < pool->min_values.len; i++) {
        const sym value = offer_label(draft->problem->cluster, offer, pool->min_values.at[i].key);
        if (value != NONE)
            ids_add(&draft->scratch, &seen[i], value);
    }
    return needed;
}

sym_list list_alternatives(struct draft *draft, uint32_t node, struct arena *arena)
{
    const struct sites *sites = &draft->problem->sites;
    const uint32_t own = draft_node(draft, node)->site;
    const struct offer *planned = site_offer(sites, own);
    const struct pool *pool = &draft->problem->cluster->pools.at[planned->pool];
    VEC(sym) types = {0};
    if (planned->offering->capacity_type != SYM_SPOT && !pool->min_values.len &&
        !draft->problem->policy->offers_alternatives)
        return (sym_list){0};
    const struct arena_point scratch = arena_mark(&draft->scratch);
    const ranked_vec substitutes = list_substitutes(draft, node);
    id_vec *seen = NEW_ARRAY(&draft->scratch, id_vec, pool->min_values.len);
    bool *is_needed = NEW_ARRAY(&draft->scratch, bool, substitutes.len);
    size_t spare = MOST_TYPES;
    /* The types that minValues needs have the first claim on the places. */
    for (size_t i = 0; i < substitutes.len && spare; i++) {
        is_needed[i] = adds_variety(draft, site_offer(sites, substitutes.at[i].id), seen) || !i;
        spare -= is_needed[i];
    }
    for (size_t i = 0; i < substitutes.len; i++) {
        const struct ranked substitute = substitutes.at[i];
        const bool is_near = !is_needed[i] && spare &&
                             substitute.key <= ABOUT_THE_PRICE * (double)planned->offering->price &&
                             is_within_limits(draft, own, substitute.id);
        spare -= is_near;
        if (is_needed[i] || is_near)
            PUSH(arena, types, site_offer(sites, substitute.id)->type->name);
    }
    arena_rewind(&draft->scratch, scratch);
    return (sym_list){types.at, types.len};
}
