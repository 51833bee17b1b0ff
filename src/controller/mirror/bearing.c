#include "controller/mirror/bearing.h"

static bool is_first(struct bearing *bearing, const void *identity, sym namespace)
{
    const uintptr_t key[] = {(uintptr_t)identity, namespace};
    uint32_t id;
    bearing->seen.arena = bearing->arena;
    return intern_new(&bearing->seen, key, sizeof key, &id);
}

static void add_terms(struct bearing *bearing, affinity_term_list terms)
{
    EACH (term, terms)
        if (is_first(bearing, term, NONE))
            PUSH(bearing->arena, bearing->queries, &term->pods);
}

static void add_spreads(struct bearing *bearing, spread_list spreads)
{
    EACH (spread, spreads)
        if (is_first(bearing, spread, NONE))
            PUSH(bearing->arena, bearing->queries, &spread->pods);
}

static bool has_group(const struct bearing *bearing, sym namespace, sym name)
{
    const struct object_key key = {namespace, name};
    return name != SYM_EMPTY && interner_find(&bearing->groups, &key, sizeof key) != NONE;
}

void bearing_add(struct bearing *bearing, const struct pod *pod)
{
    const struct pod_spec *spec = pod->spec;
    const struct object_key owner = {pod->key.namespace, pod->owner_name},
                            gang = {pod->key.namespace, pod->gang_name};
    bearing->groups.arena = bearing->arena;
    intern(&bearing->groups, &owner, sizeof owner);
    intern(&bearing->groups, &gang, sizeof gang);
    bearing->has_ports |= spec->ports.len > 0;
    bearing->has_disks |= spec->disks.len > 0;
    bearing->has_claims |= pod->claims.len > 0;
    bearing->has_spreads |= spec->spreads.len > 0;
    if (is_first(bearing, pod->labels.at, pod->key.namespace))
        PUSH(bearing->arena, bearing->samples, *pod);
    add_terms(bearing, spec->affinity);
    add_terms(bearing, spec->anti_affinity);
    add_terms(bearing, spec->preferred_affinity);
    add_terms(bearing, spec->preferred_anti_affinity);
    add_spreads(bearing, spec->spreads);
    add_spreads(bearing, spec->soft_spreads);
}

/* Past this many tests for each resident, listing it is cheaper than asking. */
enum {
    MOST_TESTS = 64
};

static bool terms_match_any(const struct bearing *bearing, const struct cluster *cluster,
                            affinity_term_list terms)
{
    EACH (term, terms)
        EACH (sample, bearing->samples)
            if (bearing->samples.len > MOST_TESTS || query_matches(cluster, &term->pods, sample))
                return true;
    return false;
}

bool bears_on(const struct bearing *bearing, const struct cluster *cluster,
              const struct pod *resident)
{
    const struct pod_spec *spec = resident->spec;
    if ((bearing->has_ports && spec->ports.len) || (bearing->has_disks && spec->disks.len) ||
        (bearing->has_claims && resident->claims.len) || bearing->queries.len > MOST_TESTS ||
        has_group(bearing, resident->key.namespace, resident->owner_name) ||
        has_group(bearing, resident->key.namespace, resident->gang_name))
        return true;
    EACH (query, bearing->queries)
        if (query_matches(cluster, *query, resident))
            return true;
    return terms_match_any(bearing, cluster, spec->anti_affinity) ||
           terms_match_any(bearing, cluster, spec->preferred_affinity) ||
           terms_match_any(bearing, cluster, spec->preferred_anti_affinity);
}
