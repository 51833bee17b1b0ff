#include "model/resolve.h"

#include "model/aws_catalog.h"
#include "model/budgets.h"
#include "model/claims.h"
#include "model/corrections.h"
#include "model/implied_pools.h"

struct resolver {
    struct cluster *cluster;
    struct arena scratch;
    const struct priority_class *default_class; /* or NULL */
};

static const char *pod_subject(struct resolver *resolver, const struct pod *pod)
{
    return arena_format(&resolver->scratch, "Pod %s",
                        key_format(&resolver->scratch, resolver->cluster, pod->key));
}

/* Of several classes marked as the default, Kubernetes takes the lowest. */
static const struct priority_class *default_class(const struct cluster *cluster)
{
    const struct priority_class *lowest = NULL;
    EACH (class, cluster->priority_classes)
        if (class->is_default && (!lowest || class->value < lowest->value))
            lowest = class;
    return lowest;
}

static void resolve_priority(struct resolver *resolver, struct pod *pod)
{
    enum {
        CLUSTER_CRITICAL = 2000000000,
        NODE_CRITICAL = 2000001000
    };
    struct cluster *cluster = resolver->cluster;
    if (pod->has_priority)
        return;
    const struct str name = sym_str(&cluster->symbols, pod->priority_class);
    const struct priority_class *class =
        name.len ? TABLE_GET(cluster->priority_classes, pod->priority_class)
                 : resolver->default_class;
    pod->never_preempts |= class && class->never_preempts;
    if (class)
        pod->priority = class->value;
    else if (!name.len)
        pod->priority = 0;
    else if (str_is(name, "system-cluster-critical"))
        pod->priority = CLUSTER_CRITICAL;
    else if (str_is(name, "system-node-critical"))
        pod->priority = NODE_CRITICAL;
    else
        cluster_warn(cluster, pod_subject(resolver, pod),
                     "PriorityClass %.*s is not in the input, so the priority is taken as 0",
                     STR_BRIEF(name));
}

static void resolve_node(struct resolver *resolver, struct pod *pod)
{
    pod->node = TABLE_ROW(resolver->cluster->nodes, pod->node_name);
    if (pod->node == NONE && pod->node_name != SYM_EMPTY) {
        pod->ignored = true;
        cluster_warn(resolver->cluster, pod_subject(resolver, pod),
                     "its node is not in the input, so the pod is left out");
    }
    pod->ignored |= pod->node == NONE && pod->terminating;
}

static void resolve_ties(struct cluster *cluster, struct pod *pod)
{
    const struct object_key group = {pod->key.namespace, pod->gang_name};
    pod->nominated_node =
        pod_is_pending(pod) ? TABLE_ROW(cluster->nodes, pod->nominated_node_name) : NONE;
    if (pod->nominated_node != NONE)
        cluster->nodes.at[pod->nominated_node].has_nominee = true;
    pod->gang = pod->ignored || pod->terminating ? NONE : TABLE_ROW(cluster->gangs, group);
    if (pod->gang != NONE) {
        cluster->gangs.at[pod->gang].members++;
        cluster->gangs.at[pod->gang].running += pod->node != NONE;
    }
}

/* Admission and vertical autoscalers can give a DaemonSet's pods more than its template asks. */
static void raise_daemon_requests(struct resolver *resolver)
{
    struct cluster *cluster = resolver->cluster;
    const struct pod **newest =
        NEW_ARRAY(&resolver->scratch, const struct pod *, cluster->daemons.len);
    EACH (pod, cluster->pods) {
        const struct object_key owner = {pod->key.namespace, pod->owner_name};
        const uint32_t row = pod->owner_kind == SYM_DAEMON_SET && !pod->ignored
                                 ? TABLE_ROW(cluster->daemons, owner)
                                 : NONE;
        if (row != NONE && (!newest[row] || pod->created > newest[row]->created))
            newest[row] = pod;
    }
    for (size_t i = 0; i < cluster->daemons.len; i++) {
        struct pod_spec spec = *cluster->daemons.at[i].spec;
        amount_vec requests = {0};
        if (!newest[i])
            continue;
        EACH (amount, spec.requests)
            PUSH(&resolver->scratch, requests, *amount);
        EACH (amount, newest[i]->spec->requests) {
            int64_t *value = amount_slot(&resolver->scratch, &requests, amount->resource);
            *value = MAX(*value, amount->value);
        }
        spec.requests = (amount_list)SHARED(cluster, requests);
        cluster->daemons.at[i].spec = intern_copy(&cluster->shared, &spec, sizeof spec);
    }
}

static bool has_startup_taint(const struct cluster *cluster, const struct node *node)
{
    if (node->pool != NONE)
        EACH (startup, cluster->pools.at[node->pool].startup_taints)
            if (taint_find(node->taints, startup))
                return true;
    return false;
}

static void resolve_nodes(struct resolver *resolver, const struct resolve_options *options)
{
    struct cluster *cluster = resolver->cluster;
    EACH (node, cluster->nodes) {
        node_classify(cluster, node);
        node_price(cluster, node, &options->unit_prices, options->spot_discount);
        if (has_startup_taint(cluster, node))
            cluster_warn(cluster,
                         arena_format(&resolver->scratch, "Node %s", name_of(cluster, node->name)),
                         "still has a startup taint, so the plan may launch for pods that will "
                         "soon fit there");
        if (node->has_pool_label && node->pool == NONE)
            cluster_warn(cluster,
                         arena_format(&resolver->scratch, "Node %s", name_of(cluster, node->name)),
                         "its NodePool %.80s is not in the input, so that pool's budgets and "
                         "policy are not heeded",
                         name_of(cluster, node->group));
    }
    EACH (pod, cluster->pods) {
        struct node *node =
            pod_is_node_agent(pod) ? NULL : TABLE_GET(cluster->nodes, pod->node_name);
        if (node)
            node->disruption.last_event =
                MAX(node->disruption.last_event, pod->disruption.last_event);
    }
    pools_add_legacy_defaults(cluster);
    if (options->infer_pools)
        pools_infer(cluster);
}

static bool add_requests(struct resolver *resolver, const struct pod *pod, amount_vec *totals,
                         struct error *err)
{
    EACH (amount, pod->spec->requests) {
        int64_t *total = amount_slot(&resolver->scratch, totals, amount->resource);
        *total += amount->value;
        if (*total > INT64_MAX / 4)
            return error_set(err, "%s: the requests for %s add up to more than the limit of 2Ei",
                             pod_subject(resolver, pod),
                             name_of(resolver->cluster, amount->resource));
    }
    return true;
}

/* So that no later sum of requests can overflow. */
static bool check_totals(struct resolver *resolver, struct error *err)
{
    amount_vec totals = {0};
    EACH (pod, resolver->cluster->pods)
        if (!add_requests(resolver, pod, &totals, err))
            return false;
    EACH (pod, resolver->cluster->daemons)
        if (!add_requests(resolver, pod, &totals, err))
            return false;
    return true;
}

static void mark_price_warnings(struct cluster *cluster, size_t first)
{
    for (size_t row = first; row < cluster->warnings.len; row++)
        PUSH(&cluster->arena, cluster->price_warnings, (uint32_t)row);
}

bool cluster_resolve(struct cluster *cluster, const struct resolve_options *options,
                     struct error *err)
{
    struct resolver resolver = {.cluster = cluster, .default_class = default_class(cluster)};
    if (!replicas_expand(cluster, options->scales, err))
        return false;
    if (!cluster->types.len && !options->no_built_in_prices)
        aws_catalog_add(cluster, options->spot_discount);
    size_t earlier = cluster->warnings.len;
    discounts_apply(cluster, options->discounts);
    mark_price_warnings(cluster, earlier);
    resolve_nodes(&resolver, options);
    earlier = cluster->warnings.len;
    types_correct(cluster);
    mark_price_warnings(cluster, earlier);
    EACH (pod, cluster->pods) {
        if (pod->ignored)
            continue;
        resolve_node(&resolver, pod);
        resolve_priority(&resolver, pod);
        resolve_ties(cluster, pod);

        arena_reset(&resolver.scratch);
    }
    raise_daemon_requests(&resolver);
    claims_resolve(cluster);
    budgets_resolve(cluster);
    const bool ok = check_totals(&resolver, err);
    arena_free(&resolver.scratch);
    return ok;
}
