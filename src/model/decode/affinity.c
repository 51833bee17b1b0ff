#include "model/decode/affinity.h"

#include "model/decode/selectors.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"

static void add_own_values(struct decoder *d, sym_list keys, enum operator_kind op, label_list own,
                           requirement_vec *requirements)
{
    EACH (key, keys) {
        const sym value = label_value(own, *key);
        const sym_list values = {&value, 1};
        bool merged = false; /* by the API server, with the value that the pod had then */
        EACH (requirement, *requirements)
            merged |= requirement->key == *key && requirement->op == op;
        if (value != NONE && !merged)
            PUSH(d->scratch, *requirements,
                 (struct requirement){*key, op, SHARED(d->cluster, values), 0});
    }
}

static struct pod_query as_pod_query(struct decoder *d, const struct value *term,
                                     const struct pod *pod)
{
    const selector given = get_label_selector(d, term, "labelSelector");
    const sym_list own_namespace = {&pod->key.namespace, 1};
    requirement_vec requirements = {0};
    EACH (requirement, given)
        PUSH(d->scratch, requirements, *requirement);
    add_own_values(d, get_syms(d, term, "matchLabelKeys"), OP_IN, pod->labels, &requirements);
    add_own_values(d, get_syms(d, term, "mismatchLabelKeys"), OP_NOT_IN, pod->labels,
                   &requirements);

    struct pod_query query = {.labels = SHARED(d->cluster, requirements)};
    query.namespaces = get_syms(d, term, "namespaces");
    query.namespace_selector = get_label_selector(d, term, "namespaceSelector");
    if (!query.namespaces.len && !value_get(term, "namespaceSelector"))
        query.namespaces = (sym_list)SHARED(d->cluster, own_namespace);
    return query;
}

static struct affinity_term as_affinity_term(struct decoder *d, const struct value *entry,
                                             const struct pod *pod)
{
    struct affinity_term term = {.pods = as_pod_query(d, entry, pod)};
    decode_expect_only(
        d, entry,
        "labelSelector topologyKey namespaces namespaceSelector matchLabelKeys mismatchLabelKeys");
    term.topology_key = get_required_sym(d, entry, "topologyKey");
    return term;
}

static const struct value *get_affinity(struct decoder *d, const struct value *affinity,
                                        const char *key)
{
    const struct value *map = get_map(d, affinity, key);
    decode_expect_only(d, map, REQUIRED " " PREFERRED);

    return map;
}

static affinity_term_list get_required_terms(struct decoder *d, const struct value *map,
                                             const struct pod *pod)
{
    const value_list entries = get_maps(d, map, REQUIRED);
    VEC(struct affinity_term) terms = {0};
    EACH (entry, entries)
        PUSH(d->scratch, terms, as_affinity_term(d, entry, pod));
    return (affinity_term_list)SHARED(d->cluster, terms);
}

static int32_t get_weight(struct decoder *d, const struct value *entry)
{
    decode_require(d, entry, "weight");
    return get_int(d, entry, "weight", (struct int_range){1, 100, 1});
}

static affinity_term_list get_preferred_terms(struct decoder *d, const struct value *map,
                                              const struct pod *pod)
{
    const value_list entries = get_maps(d, map, PREFERRED);
    VEC(struct affinity_term) terms = {0};
    EACH (entry, entries) {
        decode_expect_only(d, entry, "weight podAffinityTerm");
        decode_require(d, entry, "podAffinityTerm");
        struct affinity_term term = as_affinity_term(d, get_map(d, entry, "podAffinityTerm"), pod);
        term.weight = (uint32_t)get_weight(d, entry);
        PUSH(d->scratch, terms, term);
    }
    return (affinity_term_list)SHARED(d->cluster, terms);
}

static void decode_node_affinity(struct decoder *d, const struct value *map, struct pod_spec *spec)
{
    const value_list entries = get_maps(d, map, PREFERRED);
    VEC(struct node_preference) preferences = {0};
    spec->node_affinity = get_node_terms(d, map, REQUIRED);
    EACH (entry, entries) {
        decode_expect_only(d, entry, "weight preference");
        decode_require(d, entry, "preference");
        const selector nodes = as_node_term(d, get_map(d, entry, "preference"));
        PUSH(d->scratch, preferences, (struct node_preference){nodes, get_weight(d, entry)});
    }
    spec->preferred_nodes = (__typeof__(spec->preferred_nodes))SHARED(d->cluster, preferences);
}

static struct spread as_spread(struct decoder *d, const struct value *entry, const struct pod *pod)
{
    const sym_list own_namespace = {&pod->key.namespace, 1};
    struct spread spread = {.pods = as_pod_query(d, entry, pod)};
    decode_expect_only(d, entry,
                       "maxSkew topologyKey whenUnsatisfiable labelSelector minDomains "
                       "nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys");
    decode_require(d, entry, "maxSkew");
    spread.pods.namespaces = (sym_list)SHARED(d->cluster, own_namespace);
    spread.pods.namespace_selector = selector_of_nothing(d->cluster);
    spread.topology_key = get_required_sym(d, entry, "topologyKey");
    spread.max_skew = get_int(d, entry, "maxSkew", (struct int_range){1, INT32_MAX, 1});
    spread.min_domains = get_int(d, entry, "minDomains", (struct int_range){1, INT32_MAX, 1});
    spread.honor_affinity =
        (int16_t)get_choice(d, entry, "nodeAffinityPolicy", "Ignore Honor", true);
    spread.honor_taints = (int16_t)get_choice(d, entry, "nodeTaintsPolicy", "Ignore Honor", false);
    return spread;
}

static void decode_spreads(struct decoder *d, const struct value *from, const struct pod *pod,
                           struct pod_spec *spec)
{
    const value_list entries = get_maps(d, from, "topologySpreadConstraints");
    VEC(struct spread) hard = {0}, soft = {0};
    EACH (entry, entries) {
        const struct spread spread = as_spread(d, entry, pod);
        if (get_choice(d, entry, "whenUnsatisfiable", "ScheduleAnyway DoNotSchedule", true))
            PUSH(d->scratch, hard, spread);
        else
            PUSH(d->scratch, soft, spread);
    }
    spec->soft_spreads = (spread_list)SHARED(d->cluster, soft);
    spec->spreads = (spread_list)SHARED(d->cluster, hard);
}

void decode_affinity(struct decoder *d, const struct value *from, const struct pod *pod,
                     struct pod_spec *spec)
{
    const struct value *affinity = get_map(d, from, "affinity");
    decode_expect_only(d, affinity, "nodeAffinity podAffinity podAntiAffinity");
    spec->node_selector = get_label_matches(d, from, "nodeSelector");
    /* A running DaemonSet pod is pinned to its node by name, and would be a class of its own. */
    if (pod->node_name == SYM_EMPTY || !pod_is_node_agent(pod))
        decode_node_affinity(d, get_affinity(d, affinity, "nodeAffinity"), spec);
    const struct value *near = get_affinity(d, affinity, "podAffinity"),
                       *apart = get_affinity(d, affinity, "podAntiAffinity");
    spec->affinity = get_required_terms(d, near, pod);
    spec->anti_affinity = get_required_terms(d, apart, pod);
    spec->preferred_affinity = get_preferred_terms(d, near, pod);
    spec->preferred_anti_affinity = get_preferred_terms(d, apart, pod);
    decode_spreads(d, from, pod, spec);
}
