#include "constraints/stock.h"

#include "constraints/rule.h"
#include "constraints/tallies.h"

/* Volumes that no claim can tell apart. */
struct lot {
    const struct volume *sample;
    const bitword *sites;
    uint32_t count;
};

struct stock {
    TABLE(struct lot) lots;
    VEC(const struct demand *) demands;
    bool is_local; /* each volume reaches one node at most, so nodes do not compete */
};

/* kube-scheduler withholds the node's name here, so matchFields always passes. */
const bitword *sites_reaching(struct problem *problem, node_terms affinity)
{
    VEC(selector) kept = {0};
    EACH (term, affinity) {
        requirement_vec labels = {0};
        EACH (requirement, *term)
            if (requirement->key != SYM_NODE_NAME)
                PUSH(&problem->arena, labels, *requirement);
        PUSH(&problem->arena, kept, (selector)SHARED(problem, labels));
    }
    return sites_matching(&problem->sites, (node_terms)SHARED(problem, kept));
}

static bool is_one_node(const struct sites *sites, const bitword *set)
{
    const uint32_t first = bitset_next(set, 0, sites->count);
    return first == sites->count ||
           (first < sites->existing && bitset_next(set, first + 1, sites->count) == sites->count);
}

static void shelve(struct problem *problem, struct stock *stock, const struct volume *volume)
{
    const bitword *sites = sites_reaching(problem, volume->node_affinity);
    const uintptr_t key[] = {(uintptr_t)sites, (uintptr_t)volume->labels.at,
                             (uintptr_t)PROBLEM_SHARE(problem, volume->traits),
                             volume->claim.name == SYM_EMPTY ? 0 : (uintptr_t)volume};
    struct lot *lot = TABLE_GET(stock->lots, key);
    if (lot)
        lot->count++;
    else
        TABLE_PUT(&problem->arena, stock->lots, key, (struct lot){volume, sites, 1});
    stock->is_local &= is_one_node(&problem->sites, sites);
}

static struct stock *stock_of(struct problem *problem, sym class)
{
    const uintptr_t subject[] = {(uintptr_t)stock_of, class};
    const void *key = PROBLEM_SHARE(problem, subject);
    if (TABLE_GET(problem->memos, key))
        return (struct stock *)*TABLE_GET(problem->memos, key);
    struct stock *stock = NEW(&problem->arena, struct stock);
    stock->is_local = true;
    EACH (volume, problem->cluster->volumes) {
        const struct claim *claim = TABLE_GET(problem->cluster->claims, volume->claim);
        const bool is_free =
            volume->claim.name == SYM_EMPTY ? volume->is_available : claim && !claim->is_bound;
        if (volume->traits.class == class && is_free && !volume->terminating)
            shelve(problem, stock, volume);
    }
    TABLE_PUT(&problem->arena, problem->memos, key, stock);
    return stock;
}

static bool has_traits(const struct volume *volume, const struct volume_traits *wants)
{
    return volume->traits.size >= wants->size && volume->traits.is_block == wants->is_block &&
           volume->traits.attributes_class == wants->attributes_class;
}

/* A volume that names the claim decides alone. */
static bool suits(const struct cluster *cluster, const struct volume *volume,
                  const struct open_claim *claim)
{
    const struct volume *reserved =
        claim->reserved == NONE ? NULL : &cluster->volumes.at[claim->reserved];
    if (reserved && has_traits(reserved, &claim->wants) &&
        reserved->traits.class == claim->wants.class && !reserved->terminating)
        return volume == reserved;
    return volume->claim.name == SYM_EMPTY && has_traits(volume, &claim->wants) &&
           (volume->traits.access & claim->wants.access) == claim->wants.access &&
           selector_matches(&cluster->symbols, claim->selects, volume->labels);
}

static void find_provisioning(struct problem *problem, struct demand *demand)
{
    const struct cluster *cluster = problem->cluster;
    const struct open_claim *claim = demand->claim;
    const struct storage_class *class = TABLE_GET(cluster->storage_classes, claim->wants.class);
    const bool *tracks_capacity =
        class ? TABLE_GET(cluster->tracks_capacity, class->provisioner) : NULL;
    struct sites *sites = &problem->sites;
    demand->roomy =
        tracks_capacity && *tracks_capacity && claim->wants.size ? sites->none : sites->all;
    demand->provisionable = claim->assumed ? sites->all : sites->none;
    if (class && class->provisioner != SYM_EMPTY)
        demand->provisionable = sites_matching(sites, class->allowed_topologies);
    EACH (capacity, cluster->storage_capacities)
        if (capacity->class == claim->wants.class && capacity->size >= claim->wants.size)
            demand->roomy =
                sites_in_either(sites, demand->roomy, sites_selected(sites, capacity->nodes));
    if (claim->selected_node != SYM_EMPTY)
        demand->provisionable = sites_in_both(
            sites, demand->provisionable,
            sites_satisfying(
                sites, &(struct requirement){SYM_NODE_NAME, OP_IN, {&claim->selected_node, 1}, 0}));
}

const struct demand *demand_for(struct problem *problem, const struct open_claim *claim)
{
    const struct open_claim *key = PROBLEM_SHARE(problem, *claim);
    if (TABLE_GET(problem->memos, key))
        return *TABLE_GET(problem->memos, key);
    struct demand *demand = NEW(&problem->arena, struct demand);
    bitword *reachable =
        NEW_ARRAY(&problem->arena, bitword, bitset_words(problem->sites.count) + 1);
    *demand = (struct demand){.claim = key,
                              .stock = stock_of(problem, claim->wants.class),
                              .tally = tally_of_holders(problem, key, SYM_NODE_NAME, 0)};
    for (uint32_t lot = 0; claim->selected_node == SYM_EMPTY && lot < demand->stock->lots.len;
         lot++) {
        if (!suits(problem->cluster, demand->stock->lots.at[lot].sample, claim))
            continue;
        PUSH(&problem->arena, demand->lots, lot);
        bitset_or(reachable, demand->stock->lots.at[lot].sites, problem->sites.count);
    }
    demand->reachable = sites_share(&problem->sites, reachable);
    find_provisioning(problem, demand);
    PUSH(&problem->arena, demand->stock->demands, demand);
    TABLE_PUT(&problem->arena, problem->memos, key, demand);
    return demand;
}

/* One claim that must have an existing volume. */
struct want {
    const struct demand *demand;
    uint32_t site;
    uint32_t lot;
};

/* Bipartite matching of wants to lots, by augmenting paths. */
struct matcher {
    struct arena arena;
    const struct stock *stock;
    VEC(struct want) wants;
    uint32_t *taken;   /* by lot */
    uint32_t *visited; /* by lot: the last search that came by */
    uint32_t search;
};

static bool find_lot(struct matcher *matcher, struct want *want)
{
    EACH (id, want->demand->lots) {
        const struct lot *lot = &matcher->stock->lots.at[*id];
        if (matcher->visited[*id] == matcher->search || !bit_test(lot->sites, want->site))
            continue;
        bool has_room = matcher->taken[*id] < lot->count;
        matcher->visited[*id] = matcher->search;
        matcher->taken[*id] += has_room;
        for (size_t i = 0; i < matcher->wants.len && !has_room; i++)
            has_room = matcher->wants.at[i].lot == *id && find_lot(matcher, &matcher->wants.at[i]);
        if (has_room) {
            want->lot = *id;
            return true;
        }
    }
    return false;
}

static void add_wants(struct matcher *matcher, const struct demand *demand, uint32_t site,
                      int32_t count)
{
    if (bit_test(demand->provisionable, site) && bit_test(demand->roomy, site))
        return;
    if (demand->claim->shared != NONE)
        count = MIN(count, 1);
    for (; count > 0; count--)
        PUSH(&matcher->arena, matcher->wants, (struct want){demand, site, NONE});
}

/* The pods that share a claim want one volume between them. Where they may be on several nodes,
 * only the first is checked for more than the volume's reach. */
static void add_standing_wants(struct matcher *matcher, const struct occupancy *occupancy,
                               uint32_t node)
{
    EACH (demand, matcher->stock->demands) {
        if ((*demand)->claim->shared != NONE && claim_spans_nodes((*demand)->claim))
            continue;
        if (matcher->stock->is_local) {
            add_wants(matcher, *demand, occupancy->nodes.at[node].site,
                      occupancy_count(occupancy, (*demand)->tally, node));
            continue;
        }
        EACH (cell, occupancy->counts[(*demand)->tally]) {
            if (!cell->count)
                continue;
            const uint32_t holder =
                cell->domain & OWN_DOMAIN
                    ? cell->domain & ~OWN_DOMAIN
                    : TABLE_ROW(occupancy->problem->cluster->nodes, cell->domain);
            add_wants(matcher, *demand, occupancy->nodes.at[holder].site, cell->count);
        }
    }
}

static bool one_stock_suffices(const struct occupancy *occupancy, const struct demand *const *added,
                               size_t count, uint32_t node)
{
    struct matcher matcher = {.stock = added[0]->stock};
    bool enough = true;
    for (size_t i = 0; i < count; i++)
        if (added[i]->stock == matcher.stock &&
            (added[i]->claim->shared == NONE || !occupancy->counts[added[i]->tally].domains))
            add_wants(&matcher, added[i], occupancy->nodes.at[node].site, 1);
    if (!matcher.wants.len)
        return true;
    add_standing_wants(&matcher, occupancy, node);
    matcher.taken = NEW_ARRAY(&matcher.arena, uint32_t, matcher.stock->lots.len);
    matcher.visited = NEW_ARRAY(&matcher.arena, uint32_t, matcher.stock->lots.len);
    for (size_t i = 0; i < matcher.wants.len && enough; i++) {
        matcher.search++;
        enough = find_lot(&matcher, &matcher.wants.at[i]);
    }
    arena_free(&matcher.arena);
    return enough;
}

bool stock_suffices(const struct occupancy *occupancy, const struct demand *const *added,
                    size_t count, uint32_t node)
{
    for (size_t i = 0; i < count; i++)
        if (!one_stock_suffices(occupancy, added + i, count - i, node))
            return false;
    return true;
}

uint32_t stock_pick(struct problem *problem, const struct claim *claim, uint32_t site,
                    const bool *taken)
{
    const struct cluster *cluster = problem->cluster;
    const struct open_claim open = {
        .wants = claim->wants, .selects = claim->selects, .reserved = NONE};
    uint32_t best = NONE;
    for (uint32_t row = 0; row < cluster->volumes.len; row++) {
        const struct volume *volume = &cluster->volumes.at[row];
        if (!taken[row] && volume->is_available && !volume->terminating &&
            volume->traits.class == claim->wants.class && suits(cluster, volume, &open) &&
            (best == NONE || volume->traits.size < cluster->volumes.at[best].traits.size) &&
            bit_test(sites_reaching(problem, volume->node_affinity), site))
            best = row;
    }
    return best;
}
