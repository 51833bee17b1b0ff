#include "model/offer.h"

typedef VEC(label_list) choice_vec;

/* What pods ask of one node label. */
struct demand {
    VEC(const struct requirement *) requirements;
    bool is_topology; /* so every value is a domain of its own */
};

struct lister {
    struct arena *arena;
    const struct cluster *cluster;
    TABLE(struct demand) demands; /* by key; only the keys that some pool leaves open */
};

sym offer_label(const struct cluster *cluster, const struct offer *offer, sym key)
{
    const struct pool *pool = &cluster->pools.at[offer->pool];
    switch (key) {
    case SYM_HOSTNAME:
    case SYM_NODE_NAME:
        return SYM_UNNAMED;
    case SYM_ZONE:
    case SYM_EBS_ZONE:
    case SYM_GKE_ZONE:
    case SYM_AZURE_ZONE:
        return offer->offering->zone;
    case SYM_INSTANCE_TYPE:
        return offer->type->name;
    case SYM_CAPACITY_TYPE:
        return offer->offering->capacity_type;
    case SYM_POOL:
        return pool->name;
    case SYM_REGISTERED:
    case SYM_INITIALIZED:
        return SYM_TRUE;
    default:
        break;
    }
    const label_list sources[] = {offer->type->labels, offer->offering->labels, pool->labels,
                                  offer->chosen};
    sym value = NONE;
    for (size_t i = 0; i < ARRAY_LEN(sources) && value == NONE; i++)
        value = label_value(sources[i], key);
    return value;
}

bool key_is_hardware(const struct cluster *cluster, sym key)
{
    const struct str name = sym_str(&cluster->symbols, key);
    return str_starts_with(name, "karpenter.k8s.aws/") ||
           str_starts_with(name, "karpenter.azure.com/") ||
           str_starts_with(name, "eks.amazonaws.com/instance-") ||
           str_starts_with(name, "topology.k8s.aws/");
}

bool key_is_given(const struct cluster *cluster, sym key)
{
    if (key == SYM_ZONE || key == SYM_INSTANCE_TYPE || key == SYM_CAPACITY_TYPE ||
        key == SYM_POOL || key == SYM_REGISTERED || key == SYM_INITIALIZED)
        return true;
    EACH (type, cluster->types)
        if (label_value(type->labels, key) != NONE ||
            (type->offerings.len && label_value(type->offerings.at[0].labels, key) != NONE))
            return true;
    return false;
}

static bool key_is_open(const struct cluster *cluster, const struct pool *pool, sym key)
{
    return label_value(pool->labels, key) == NONE && !key_is_hardware(cluster, key) &&
           !key_is_given(cluster, key);
}

static void note_selector(struct lister *lister, struct interner *seen, selector wanted)
{
    uint32_t id;
    EACH (requirement, wanted) {
        struct demand *demand = TABLE_GET(lister->demands, requirement->key);
        if (demand && intern_new(seen, requirement, sizeof *requirement, &id))
            PUSH(lister->arena, demand->requirements, requirement);
    }
}

static void note_topology(struct lister *lister, sym key)
{
    struct demand *demand = TABLE_GET(lister->demands, key);
    if (demand)
        demand->is_topology = true;
}

static void note_pod(struct lister *lister, struct interner *seen, const struct pod *pod)
{
    note_selector(lister, seen, pod->spec->node_selector);
    EACH (term, pod->spec->node_affinity)
        note_selector(lister, seen, *term);
    EACH (preference, pod->spec->preferred_nodes)
        note_selector(lister, seen, preference->nodes);
    EACH (spread, pod->spec->soft_spreads)
        note_topology(lister, spread->topology_key);
    EACH (terms, pod->storage->volume_terms)
        EACH (term, *terms)
            note_selector(lister, seen, *term);
    EACH (term, pod->spec->affinity)
        note_topology(lister, term->topology_key);
    EACH (term, pod->spec->anti_affinity)
        note_topology(lister, term->topology_key);
    EACH (spread, pod->spec->spreads)
        note_topology(lister, spread->topology_key);
}

static void find_demands(struct lister *lister)
{
    const struct cluster *cluster = lister->cluster;
    struct interner seen = {.arena = lister->arena};
    EACH (pool, cluster->pools)
        EACH (requirement, pool->requirements)
            if (key_is_open(cluster, pool, requirement->key))
                TABLE_PUT(lister->arena, lister->demands, requirement->key, (struct demand){0});
    if (!lister->demands.len)
        return;
    EACH (pod, cluster->pods)
        if (!pod->ignored)
            note_pod(lister, &seen, pod);
    EACH (daemon, cluster->daemons)
        note_pod(lister, &seen, daemon);
}

static void add_candidates(const struct lister *lister, const struct requirement *requirement,
                           id_vec *values)
{
    const struct interner *symbols = &lister->cluster->symbols;
    EACH (value, requirement->values) {
        int64_t number;
        PUSH(lister->arena, *values, *value);
        if (requirement->op == OP_IN || !str_to_int(sym_str(symbols, *value), &number) ||
            number < 0 || number == INT64_MAX)
            continue;
        for (int step = number ? -1 : 1; step <= 1; step += 2) {
            const char *neighbour = arena_format(lister->arena, "%lld", (long long)number + step);
            PUSH(lister->arena, *values, interner_find(symbols, neighbour, strlen(neighbour)));
        }
    }
}

static bool pool_allows_value(const struct cluster *cluster, const struct pool *pool, sym key,
                              sym value)
{
    EACH (requirement, pool->requirements)
        if (requirement->key == key && !requirement_holds(&cluster->symbols, requirement, value))
            return false;
    return true;
}

/* One allowed value for each way that pods can tell values apart. NONE leaves the label off. */
static id_vec distinct_values(const struct lister *lister, const struct pool *pool, sym key)
{
    const struct demand *demand = TABLE_GET(lister->demands, key);
    struct interner seen = {.arena = lister->arena};
    id_vec candidates = {0}, values = {0};
    PUSH(lister->arena, candidates, NONE);
    EACH (requirement, pool->requirements)
        if (requirement->key == key)
            add_candidates(lister, requirement, &candidates);
    PUSH(lister->arena, candidates, SYM_DEFAULT);
    EACH (requirement, demand->requirements)
        add_candidates(lister, *requirement, &candidates);

    bool *verdicts = NEW_ARRAY(lister->arena, bool, demand->requirements.len);
    EACH (value, candidates) {
        uint32_t id;
        if (!pool_allows_value(lister->cluster, pool, key, *value))
            continue;
        for (size_t i = 0; i < demand->requirements.len; i++)
            verdicts[i] =
                requirement_holds(&lister->cluster->symbols, demand->requirements.at[i], *value);
        if (demand->is_topology ? intern_new(&seen, value, sizeof *value, &id)
                                : intern_new(&seen, verdicts, demand->requirements.len, &id))
            PUSH(lister->arena, values, *value);
    }
    return values;
}

static label_list with_label(struct arena *arena, label_list labels, sym key, sym value)
{
    const label_vec more = labels_with(arena, labels, key, value);
    return (label_list){more.at, more.len};
}

static choice_vec list_choices(const struct lister *lister, const struct pool *pool,
                               bool *curtailed)
{
    choice_vec choices = {0};
    id_vec done = {0};
    PUSH(lister->arena, choices, (label_list){0});
    EACH (requirement, pool->requirements) {
        const sym key = requirement->key;
        if (ids_contain(done.at, done.len, key) || !key_is_open(lister->cluster, pool, key))
            continue;
        PUSH(lister->arena, done, key);
        const id_vec values = distinct_values(lister, pool, key);
        choice_vec longer = {0};
        *curtailed |= choices.len * values.len > MAX_LABEL_CHOICES;
        for (size_t i = 0; i < MIN(choices.len * values.len, MAX_LABEL_CHOICES); i++)
            PUSH(lister->arena, longer,
                 with_label(lister->arena, choices.at[i / values.len], key,
                            values.at[i % values.len]));
        choices = longer;
    }
    return choices;
}

/* A pool's label under an older key restricts the current one too. */
static bool agrees(const struct cluster *cluster, const struct offer *offer,
                   const struct label *label)
{
    const sym current = offer_label(cluster, offer, sym_without_alias(label->key));
    return offer_label(cluster, offer, label->key) == label->value &&
           (current == NONE || current == label->value);
}

static bool pool_allows(const struct cluster *cluster, const struct offer *offer)
{
    const struct pool *pool = &cluster->pools.at[offer->pool];
    EACH (requirement, pool->requirements)
        if (!requirement_holds(&cluster->symbols, requirement,
                               offer_label(cluster, offer, requirement->key)))
            return false;
    EACH (label, pool->labels)
        if (!agrees(cluster, offer, label))
            return false;
    return true;
}

struct offer_set offers_list(struct arena *arena, const struct cluster *cluster)
{
    struct lister lister = {.arena = arena, .cluster = cluster};
    struct offer_set set = {.first = NEW_ARRAY(arena, uint32_t, cluster->pools.len + 1)};
    find_demands(&lister);
    for (uint32_t p = 0; p < cluster->pools.len; p++) {
        bool curtailed = false;
        const choice_vec choices = list_choices(&lister, &cluster->pools.at[p], &curtailed);
        EACH (type, cluster->types) {
            for (size_t i = 0; i < type->offerings.len * choices.len; i++) {
                const struct offer offer = {p, type, &type->offerings.at[i / choices.len],
                                            choices.at[i % choices.len]};
                if (pool_allows(cluster, &offer))
                    PUSH(arena, set.offers, offer);
            }
        }
        set.first[p + 1] = (uint32_t)set.offers.len;
        if (curtailed)
            PUSH(arena, set.curtailed, p);
    }
    return set;
}
