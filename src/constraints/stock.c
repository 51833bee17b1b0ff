#include "constraints/stock.h"

#include "constraints/counters.h"
#include "constraints/rule.h"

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

static void index_lot(struct problem *problem, struct stock *stock, struct label label)
{
    if (!TABLE_GET(stock->lots_by_label, label))
        TABLE_PUT(&problem->arena, stock->lots_by_label, label, (id_vec){0});
    id_vec *lots = TABLE_GET(stock->lots_by_label, label);
    PUSH(&problem->arena, *lots, (uint32_t)stock->lots.len - 1);
}

/* The key under which `lots_by_label` has the volumes that are reserved for claims of a name. */
#define RESERVED_FOR NONE

static void add_volume(struct problem *problem, struct stock *stock, const struct volume *volume)
{
    const bitword *sites = sites_reaching(problem, volume->node_affinity);
    const bool is_reserved = volume->claim.name != SYM_EMPTY;
    const uintptr_t key[] = {(uintptr_t)sites, (uintptr_t)volume->labels.at,
                             (uintptr_t)PROBLEM_SHARE(problem, volume->traits),
                             is_reserved ? (uintptr_t)volume : 0};
    struct lot *lot = TABLE_GET(stock->lots, key);
    if (lot) {
        lot->count++;
        return;
    }
    TABLE_PUT(&problem->arena, stock->lots, key, (struct lot){volume, sites, 1});
    if (is_reserved)
        index_lot(problem, stock, (struct label){RESERVED_FOR, volume->claim.name});
    EACH (label, volume->labels)
        index_lot(problem, stock, *label);
}

static void list_capacities(struct problem *problem, struct stock *stock, sym name)
{
    const struct cluster *cluster = problem->cluster;
    const struct storage_class *class = TABLE_GET(cluster->storage_classes, name);
    const bool *tracks = class ? TABLE_GET(cluster->tracks_capacity, class->provisioner) : NULL;
    stock->tracks_capacity = tracks && *tracks;
    EACH (given, cluster->storage_capacities)
        if (stock->tracks_capacity && given->class == name)
            PUSH(&problem->arena, stock->capacities,
                 (struct capacity){sites_selected(&problem->sites, given->nodes), given->largest,
                                   given->total});
}

/* Sites that are alike so far have the same part. */
struct partition {
    struct interner sets;
    struct interner splits;
    uint32_t *parts; /* by site */
};

static void split_by(struct partition *partition, const struct sites *sites, const bitword *set)
{
    uint32_t id;
    if (!intern_new(&partition->sets, (const void *)&set, sizeof set, &id))
        return;
    EACH_BIT (site, set, sites->count) {
        const uint32_t split[] = {partition->parts[site], id};
        partition->parts[site] = 1 + intern(&partition->splits, split, sizeof split);
    }
}

static void find_areas(struct problem *problem, struct stock *stock, sym name)
{
    const struct storage_class *class = TABLE_GET(problem->cluster->storage_classes, name);
    struct sites *sites = &problem->sites;
    struct arena scratch = {0};
    sym *domains = NEW_ARRAY(&problem->arena, sym, sites->count);
    struct partition partition = {{.arena = &scratch}, {.arena = &scratch}, domains};
    struct interner areas = {.arena = &scratch};
    EACH (lot, stock->lots)
        split_by(&partition, sites, lot->sites);
    EACH (capacity, stock->capacities)
        split_by(&partition, sites, capacity->sites);
    if (class)
        split_by(&partition, sites, sites_matching(sites, class->allowed_topologies));
    for (uint32_t site = 0; site < sites->count; site++) {
        uint32_t area;
        if (intern_new(&areas, &domains[site], sizeof *domains, &area))
            PUSH(&problem->arena, stock->areas, (struct storage_area){site, NONE});
        domains[site] = area_domain(area);
    }
    stock->area_domains = domains;
    arena_free(&scratch);
}

/* Several objects for one node may well describe the same disks, so only the largest counts. */
static void assign_capacities(const struct problem *problem, struct stock *stock)
{
    for (uint32_t c = 0; c < stock->capacities.len; c++) {
        EACH_BIT (site, stock->capacities.at[c].sites, problem->sites.count) {
            uint32_t *chosen = &stock->areas.at[area_of_site(stock, site)].capacity;
            if (*chosen == NONE ||
                stock->capacities.at[c].left > stock->capacities.at[*chosen].left)
                *chosen = c;
        }
    }
}

/* A claim that has a selected node gets its volume there, whatever becomes of its pod. */
static void deduct_selected_claims(const struct cluster *cluster, struct stock *stock, sym class)
{
    EACH (claim, cluster->claims) {
        if (claim->wants.class != class || claim->is_bound || claim->terminating)
            continue;
        const uint32_t node = TABLE_ROW(cluster->nodes, claim->selected_node);
        const uint32_t id =
            node == NONE ? NONE : stock->areas.at[area_of_site(stock, node)].capacity;
        if (id != NONE)
            stock->capacities.at[id].left -= MIN(claim->wants.size, stock->capacities.at[id].left);
    }
}

static struct stock *stock_of(struct problem *problem, sym class)
{
    const uintptr_t subject[] = {(uintptr_t)stock_of, class};
    const void *key = PROBLEM_SHARE(problem, subject);
    if (TABLE_GET(problem->memos, key))
        return (struct stock *)*TABLE_GET(problem->memos, key);
    struct stock *stock = NEW(&problem->arena, struct stock);
    EACH (volume, problem->cluster->volumes) {
        const struct claim *claim = TABLE_GET(problem->cluster->claims, volume->claim);
        const bool is_free =
            volume->claim.name == SYM_EMPTY ? volume->is_available : claim && !claim->is_bound;
        if (volume->traits.class == class && is_free && !volume->terminating)
            add_volume(problem, stock, volume);
    }
    list_capacities(problem, stock, class);
    if (stock->lots.len || stock->capacities.len) {
        find_areas(problem, stock, class);
        assign_capacities(problem, stock);
        deduct_selected_claims(problem->cluster, stock, class);
    }
    TABLE_PUT(&problem->arena, problem->memos, key, stock);
    return stock;
}

static bool has_traits(const struct volume *volume, const struct volume_traits *wants)
{
    return volume->traits.size >= wants->size && volume->traits.is_block == wants->is_block &&
           volume->traits.attributes_class == wants->attributes_class;
}

/* The volume that names the claim, if it will do. It then decides alone. */
static const struct volume *reserved_for(const struct cluster *cluster,
                                         const struct open_claim *claim)
{
    const struct volume *volume =
        claim->reserved == NONE ? NULL : &cluster->volumes.at[claim->reserved];
    return volume && has_traits(volume, &claim->wants) &&
                   volume->traits.class == claim->wants.class && !volume->terminating
               ? volume
               : NULL;
}

static bool suits(const struct cluster *cluster, const struct volume *volume,
                  const struct open_claim *claim)
{
    const struct volume *reserved = reserved_for(cluster, claim);
    if (reserved)
        return volume == reserved;
    return volume->claim.name == SYM_EMPTY && has_traits(volume, &claim->wants) &&
           (volume->traits.access & claim->wants.access) == claim->wants.access &&
           selector_matches(&cluster->symbols, claim->selects, volume->labels);
}

/* The lots that can suit the claim at all, or NULL if any may. */
static const id_vec *likely_lots(const struct cluster *cluster, const struct demand *demand)
{
    static const id_vec none = {0};
    const struct volume *reserved = reserved_for(cluster, demand->claim);
    const struct requirement *anchor = selector_anchor(demand->claim->selects);
    if (demand->claim->selected_node != SYM_EMPTY)
        return &none;
    if (!reserved && (!anchor || anchor->values.len > 1))
        return NULL;
    const struct label label = reserved ? (struct label){RESERVED_FOR, reserved->claim.name}
                                        : (struct label){anchor->key, anchor->values.at[0]};
    const id_vec *lots = TABLE_GET(demand->stock->lots_by_label, label);
    return lots ? lots : &none;
}

static void find_lots(struct problem *problem, struct demand *demand)
{
    const struct stock *stock = demand->stock;
    const id_vec *likely = likely_lots(problem->cluster, demand);
    bitword *reachable = sites_blank(&problem->sites);
    struct arena scratch = {0};
    id_vec lots = {0};
    for (uint32_t i = 0; i < (likely ? likely->len : stock->lots.len); i++) {
        const uint32_t lot = likely ? likely->at[i] : i;
        if (!suits(problem->cluster, stock->lots.at[lot].sample, demand->claim))
            continue;
        PUSH(&scratch, lots, lot);
        bitset_or(reachable, stock->lots.at[lot].sites, problem->sites.count);
    }
    demand->reachable = sites_share(&problem->sites, reachable);
    demand->lots.at =
        (uint32_t *)intern_copy(&problem->shared, lots.at, lots.len * sizeof *lots.at);
    demand->lots.len = lots.len;
    arena_free(&scratch);
}

static bool needs_capacity(const struct demand *demand)
{
    return demand->stock->tracks_capacity && demand->claim->wants.size;
}

static const bitword *sites_with_capacity(struct sites *sites, const struct demand *demand)
{
    bitword *roomy = sites_blank(sites);
    EACH (capacity, demand->stock->capacities)
        if (capacity->largest >= demand->claim->wants.size)
            bitset_or(roomy, capacity->sites, sites->count);
    return sites_share(sites, roomy);
}

static void find_provisioning(struct problem *problem, struct demand *demand)
{
    const struct open_claim *claim = demand->claim;
    const struct storage_class *class =
        TABLE_GET(problem->cluster->storage_classes, claim->wants.class);
    struct sites *sites = &problem->sites;
    demand->roomy = needs_capacity(demand) ? sites_with_capacity(sites, demand) : sites->all;
    demand->provisionable = claim->assumed ? sites->all : sites->none;
    if (class && class->provisioner != SYM_EMPTY)
        demand->provisionable = sites_matching(sites, class->allowed_topologies);
    if (claim->selected_node != SYM_EMPTY)
        demand->provisionable = sites_in_both(
            sites, demand->provisionable,
            sites_satisfying(
                sites, &(struct requirement){SYM_NODE_NAME, OP_IN, {&claim->selected_node, 1}, 0}));
}

/* Demands that differ in nothing that decides who gets a volume are counted together. */
static uint32_t find_area_counter(struct problem *problem, const struct demand *demand)
{
    struct stock *stock = demand->stock;
    if (demand->claim->selected_node != SYM_EMPTY || !stock->area_domains ||
        (!demand->lots.len && !needs_capacity(demand)))
        return NONE;
    const uint64_t subject[] = {(uintptr_t)stock, (uintptr_t)demand->lots.at,
                                (uintptr_t)demand->provisionable, demand->claim->shared,
                                needs_capacity(demand) ? (uint64_t)demand->claim->wants.size : 0};
    const size_t known = problem->counters.len;
    const uint32_t counter =
        counter_by_column(problem, PROBLEM_SHARE(problem, subject), stock->area_domains);
    if (counter == known)
        PUSH(&problem->arena, stock->competing, demand);
    return counter;
}

const struct demand *demand_for(struct problem *problem, const struct open_claim *claim)
{
    const struct open_claim *key = PROBLEM_SHARE(problem, *claim);
    if (TABLE_GET(problem->memos, key))
        return *TABLE_GET(problem->memos, key);
    struct demand *demand = NEW(&problem->arena, struct demand);
    *demand = (struct demand){
        .claim = key,
        .stock = stock_of(problem, claim->wants.class),
        .node_counter =
            claim->shared == NONE ? NONE : counter_of_holders(problem, key, SYM_NODE_NAME, 0)};
    find_lots(problem, demand);
    find_provisioning(problem, demand);
    demand->area_counter = find_area_counter(problem, demand);
    TABLE_PUT(&problem->arena, problem->memos, key, demand);
    return demand;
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
