#include "controller/state/demand.h"

#include <math.h>
#include <stdlib.h>

#include "controller/state/drains.h"
#include "controller/state/ownership.h"
#include "doc/build.h"
#include "doc/writer.h"

/* In seconds. */
#define GROWTH_FADES_IN 300.0
#define SHAPE_LIFETIME 60.0

struct demand_size demand_size_of(const struct cluster *cluster, amount_list amounts)
{
    double accelerators = 0;
    EACH (amount, amounts)
        if (amount->resource > SYM_STORAGE &&
            resource_is_accelerator(sym_str(&cluster->symbols, amount->resource)))
            accelerators += (double)amount->value;
    if (accelerators > 0)
        return (struct demand_size){DEMAND_ACCELERATED, accelerators};
    return (struct demand_size){DEMAND_GENERAL,
                                (double)amount_of(amounts, SYM_CPU) / 1000 +
                                    (double)amount_of(amounts, SYM_MEMORY) / BYTES_PER_CORE};
}

static struct workload_demand *workload_of(struct state *state, const struct pod *pod,
                                           enum demand_kind kind)
{
    struct demand *demand = &state->demand;
    const char *key = arena_format(&state->scratch, "%d%s", (int)kind,
                                   pod_workload(&state->scratch, state->cache->cluster, pod));
    struct workload_demand *workload = map_get(&demand->by_key, key);
    if (workload)
        return workload;
    workload = heap_alloc(sizeof *workload + strlen(key) + 1);
    workload->kind = kind;
    workload->name = workload->key + 1;
    map_put(&demand->by_key, memcpy(workload->key, key, strlen(key) + 1), workload);
    chain_append(&demand->workloads, &workload->link, workload);
    return workload;
}

/* Without what ties it to other pods or to volumes, which the next pod need not share. */
static void keep_shape(struct state *state, const struct pod_info *pod)
{
    struct arena *arena = &state->scratch;
    struct workload_demand *workload = pod->demand.workload;
    const struct value *tree = json_read(&state->reader, str_of(pod->object->json));
    member_vec spec = {0};
    members_add_from(arena, &spec, value_get(tree, "spec"),
                     "nodeName volumes affinity topologySpreadConstraints priorityClassName");
    member_add(
        arena, &spec,
        MAP("affinity", FIELD("nodeAffinity", value_at(tree, "spec.affinity.nodeAffinity"))));
    const struct value shape = OBJECT(MAP("metadata", FIELD("name", pod->object->name),
                                          FIELD("namespace", pod->object->namespace),
                                          FIELD_IF(pod->pod->spec->gpu_share.amount, "annotations",
                                                   value_at(tree, "metadata.annotations"))),
                                      FIELD("spec", spec));
    str_keep(&workload->shape, str_of(json_text(arena, shape)));
    workload->shape_size = pod->demand.size;
    workload->shape_at = clock_now(state->clock);
}

static void add(struct demand *demand, struct pod_demand counted, int64_t sign)
{
    struct workload_demand *workload = counted.workload;
    if (!workload)
        return;
    workload->pods += sign;
    workload->live += sign * counted.is_live;
    workload->live_size += (double)(sign * counted.is_live) * counted.size;
    workload->on_nodes += (double)(sign * counted.is_on_node) * counted.size;
    demand->totals[workload->kind].on_nodes += (double)(sign * counted.is_on_node) * counted.size;
    chain_append(&demand->changed, &workload->among_changed, workload);
}

/* A placeholder is spare room itself, and a pod that no node can take asks for none. */
static bool counts(const struct state *state, const struct pod_info *pod)
{
    return !pod->object->fault && pod_is_demand(state, pod) && !pod->pod->spec->gates.len &&
           !pod->pod->device_claims.len && !pod_is_placeholder(pod->pod) &&
           (pod->cached->node_name || !pod->progress.fits_no_launch);
}

static struct pod_demand demand_of(struct state *state, const struct pod_info *pod)
{
    /* A share by memory counts as a whole card, as its node is not known. */
    const struct gpu_share share = pod->pod->spec->gpu_share;
    const struct demand_size size =
        share.amount ? (struct demand_size){DEMAND_ACCELERATED, share_in_cards(share, 0)}
                     : demand_size_of(state->cache->cluster, pod->pod->spec->requests);
    struct workload_demand *known = pod->demand.workload;
    struct workload_demand *workload =
        known && known->kind == size.kind ? known : workload_of(state, pod->pod, size.kind);
    /* Until one of its pods has had room, it may be a workload that none can take. */
    workload->is_placeable |= pod->cached->node_name || pod->state >= POD_RESERVED;
    return (struct pod_demand){.workload = workload,
                               .size = size.units,
                               .is_live = !pod->pod->terminating && workload->is_placeable,
                               .is_on_node = pod->cached->node_name,
                               .is_ready = pod->cached->is_ready};
}

/* A pod that was already waiting is no growth, so it is added before `demand_count` compares. */
static void add_inherited(struct demand *demand, struct pod_demand counted)
{
    struct demand_total *total = &demand->totals[counted.workload->kind];
    counted.workload->wanted += counted.size;
    total->wanted += counted.size;
    total->inherited += counted.size;
}

void demand_follow_pod(struct state *state, struct pod_info *pod, bool is_gone)
{
    struct demand *demand = &state->demand;
    const struct pod_demand was = pod->demand, is = !is_gone && counts(state, pod)
                                                        ? demand_of(state, pod)
                                                        : (struct pod_demand){0};
    struct workload_demand *workload = is.workload ? is.workload : was.workload;
    const double now = clock_now(state->clock);
    add(demand, was, -1);
    add(demand, is, 1);
    pod->demand = is;
    pod->demand.is_inherited = !is.is_live && (was.is_inherited || !demand->was_counted);
    if (is.workload && pod->cached->has_own_deletion_cost)
        is.workload->sets_deletion_cost = true;
    if (!workload || !demand->was_counted)
        return;
    if (is.is_live && was.is_inherited)
        add_inherited(demand, is);
    else if (is.is_live != was.is_live &&
             !(is.is_live ? pod->progress.is_successor
                          : move_of_pod(state, pod->object->serial) != NULL))
        demand->totals[workload->kind].turnover += MAX(is.size, was.size);
    if (is.is_on_node != was.is_on_node || is.is_ready != was.is_ready)
        workload->progressed_at = now;
    if (was.is_live && !is.is_live && was.is_on_node)
        workload->progressed_at = now;
    if (is.is_on_node && !was.is_on_node && is.size > 0 && pod->pod->gang_name == SYM_EMPTY &&
        (!workload->shape || now > workload->shape_at + SHAPE_LIFETIME))
        keep_shape(state, pod);
}

/* INT64_MAX unless it is a Deployment that is known. */
static int64_t replicas_of(const struct state *state, const struct workload_demand *workload)
{
    const struct cluster *cluster = state->cache->cluster;
    const struct object *object = cache_find(state->cache, KIND_DEPLOYMENT, workload->name);
    if (!object)
        return INT64_MAX;
    const struct workload_key key = {
        SYM_DEPLOYMENT,
        {known_symbol(cluster, object->namespace), known_symbol(cluster, object->name)}};
    const struct workload *deployment = TABLE_GET(cluster->workloads, key);
    return deployment ? deployment->replicas : INT64_MAX;
}

bool workload_is_surging(const struct state *state, const struct workload_demand *workload)
{
    return workload->live > replicas_of(state, workload);
}

double workload_growth_at(const struct workload_demand *workload, double now)
{
    return workload->growth > 0
               ? workload->growth * exp((workload->grew_at - now) / GROWTH_FADES_IN)
               : 0;
}

void demand_count(struct state *state)
{
    struct demand *demand = &state->demand;
    const double now = clock_now(state->clock), rounding = 1e-6;
    EACH_IN (struct workload_demand, workload, demand->changed) {
        struct demand_total *total = &demand->totals[workload->kind];
        const int64_t replicas = MIN(workload->live, replicas_of(state, workload));
        const double wanted = replicas
                                  ? workload->live_size * (double)replicas / (double)workload->live
                                  : 0,
                     transient = MAX(workload->on_nodes - wanted, 0);
        if (wanted > workload->wanted + rounding && demand->was_counted) {
            workload->growth = workload_growth_at(workload, now) + wanted - workload->wanted;
            workload->grew_at = now;
        }
        total->wanted += wanted - workload->wanted;
        total->transient += transient - workload->transient;
        workload->wanted = wanted;
        workload->transient = transient;
        link_remove(&workload->among_changed);
    }
    demand->was_counted = true;
}

static void forget(struct demand *demand, struct workload_demand *workload)
{
    map_remove(&demand->by_key, workload->key);
    link_remove(&workload->link);
    link_remove(&workload->among_changed);
    free(workload->shape);
    free(workload);
}

void demand_forget_idle(struct demand *demand, double before)
{
    EACH_IN (struct workload_demand, workload, demand->workloads)
        if (!workload->pods && !workload->among_changed.chain && workload->grew_at < before)
            forget(demand, workload);
}

void demand_free(struct demand *demand)
{
    EACH_IN (struct workload_demand, workload, demand->workloads)
        forget(demand, workload);
    map_free(&demand->by_key);
}
