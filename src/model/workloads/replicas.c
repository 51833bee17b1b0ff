#include "model/workloads/replicas.h"

#include <strings.h>

#include "model/decode/selectors.h"
#include "model/workloads/rollouts.h"

static sym scalable_kind(struct str word)
{
    static const struct {
        const char *names;
        sym kind;
    } spellings[] = {
        {"deploy deployment deployments Deployment", SYM_DEPLOYMENT},
        {"sts statefulset statefulsets StatefulSet", SYM_STATEFUL_SET},
        {"rs replicaset replicasets ReplicaSet", SYM_REPLICA_SET},
        {"rc replicationcontroller ReplicationController", SYM_REPLICATION_CONTROLLER},
        {"job jobs Job", SYM_JOB},
    };
    const struct str without_group = str_cut(&word, '.');
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++)
        if (str_among(without_group, spellings[i].names))
            return spellings[i].kind;
    return SYM_EMPTY;
}

bool scale_parse(const char *text, struct scale *scale, struct error *err)
{
    struct str count = str_of(text), path = str_cut(&count, '=');
    int64_t replicas;
    scale->kind = scalable_kind(str_cut(&path, '/'));
    scale->namespace = memchr(path.at, '/', path.len) ? str_cut(&path, '/') : STR("default");
    scale->name = path;
    if (scale->kind == SYM_EMPTY || !scale->namespace.len || !path.len ||
        !str_to_int(count, &replicas))
        return error_set(
            err, "expected KIND/NAMESPACE/NAME=N, where KIND is deploy, sts, rs, rc or job");
    if (replicas < 0 || replicas > MAX_REPLICAS)
        return error_set(err, "the number of replicas must be from 0 to %d", MAX_REPLICAS);
    scale->replicas = (int32_t)replicas;
    return true;
}

static uint32_t find_workload(const struct cluster *cluster, sym kind, sym namespace,
                              struct str name)
{
    const struct workload_key key = {
        kind, {namespace, interner_find(&cluster->symbols, name.at, name.len)}};
    return TABLE_ROW(cluster->workloads, key);
}

/* A Deployment names its ReplicaSets after itself and the template's hash. Empty if not so named.
 */
static struct str deployment_name(const struct cluster *cluster, const struct pod *pod)
{
    const struct str owner = sym_str(&cluster->symbols, pod->owner_name);
    const sym hash = label_value(pod->labels, SYM_TEMPLATE_HASH);
    if (pod->owner_kind != SYM_REPLICA_SET || hash == NONE)
        return STR("");
    const struct str suffix = sym_str(&cluster->symbols, hash);
    return owner.len > suffix.len + 1 && str_ends_with(owner, suffix.at)
               ? (struct str){owner.at, owner.len - suffix.len - 1}
               : STR("");
}

struct str pod_workload_name(const struct cluster *cluster, const struct pod *pod, sym *kind)
{
    const struct str deployment = deployment_name(cluster, pod);
    if (pod->workload != NONE) {
        *kind = cluster->workloads.at[pod->workload].kind;
        return sym_str(&cluster->symbols, cluster->workloads.at[pod->workload].key.name);
    }
    *kind = deployment.len ? SYM_DEPLOYMENT : pod->owner_kind;
    return deployment.len
               ? deployment
               : sym_str(&cluster->symbols, *kind == SYM_EMPTY ? pod->key.name : pod->owner_name);
}

static uint32_t owning_deployment(const struct cluster *cluster, const struct workload *workload)
{
    return find_workload(cluster, SYM_DEPLOYMENT, workload->key.namespace,
                         sym_str(&cluster->symbols, workload->deployment));
}

static uint32_t find_owner(const struct cluster *cluster, const struct pod *pod)
{
    const sym namespace = pod->key.namespace;
    const uint32_t direct = find_workload(cluster, pod->owner_kind, namespace,
                                          sym_str(&cluster->symbols, pod->owner_name));
    const uint32_t above =
        direct != NONE
            ? owning_deployment(cluster, &cluster->workloads.at[direct])
            : find_workload(cluster, SYM_DEPLOYMENT, namespace, deployment_name(cluster, pod));
    return above != NONE ? above : direct;
}

/* A controller adopts the ownerless pods that it selects. A ReplicaSet that is not in the input,
 * and whose pods carry no hash, is taken to be the selecting Deployment's. */
static bool adopts(const struct cluster *cluster, const struct workload *workload,
                   const struct pod *pod)
{
    const bool orphan = pod->owner_kind == SYM_EMPTY ||
                        (pod->owner_kind == SYM_REPLICA_SET && workload->kind == SYM_DEPLOYMENT &&
                         !deployment_name(cluster, pod).len);
    return orphan && selector_matches(&cluster->symbols, workload->selects, pod->labels) &&
           owning_deployment(cluster, workload) == NONE;
}

void replicas_link(struct cluster *cluster)
{
    struct arena arena = {0}, *scratch = &arena;
    TABLE(id_vec) by_namespace = {0};
    for (uint32_t w = 0; w < cluster->workloads.len; w++) {
        const sym namespace = cluster->workloads.at[w].key.namespace;
        if (!TABLE_GET(by_namespace, namespace))
            TABLE_PUT(scratch, by_namespace, namespace, (id_vec){0});
        id_vec *neighbours = TABLE_GET(by_namespace, namespace);
        PUSH(scratch, *neighbours, w);
    }
    EACH (pod, cluster->pods) {
        const id_vec *neighbours = TABLE_GET(by_namespace, pod->key.namespace);
        pod->workload = neighbours ? find_owner(cluster, pod) : NONE;
        const bool may_be_adopted =
            pod->owner_kind == SYM_EMPTY || pod->owner_kind == SYM_REPLICA_SET;
        for (size_t i = 0;
             may_be_adopted && neighbours && i < neighbours->len && pod->workload == NONE; i++)
            if (adopts(cluster, &cluster->workloads.at[neighbours->at[i]], pod))
                pod->workload = neighbours->at[i];
    }
    arena_free(&arena);
}

/* A dump may hold a workload's pods and not the workload. Its newest pod then is the template. */
static uint32_t infer_workload(struct cluster *cluster, const struct scale *scale, sym namespace)
{
    const struct pod *newest = NULL;
    EACH (pod, cluster->pods) {
        sym kind;
        if (pod->key.namespace == namespace &&
            str_equal(pod_workload_name(cluster, pod, &kind), scale->name) && kind == scale->kind &&
            (!newest || pod->created >= newest->created))
            newest = pod;
    }
    if (!newest)
        return NONE;
    const struct workload_key key = {scale->kind,
                                     {namespace, sym_of(&cluster->symbols, scale->name)}};
    struct workload workload = {.kind = key.kind,
                                .key = key.key,
                                .selects = selector_of_nothing(cluster),
                                .template = *newest};
    workload.template.node_name = workload.template.nominated_node_name = SYM_EMPTY;
    workload.template.created = NOT_CREATED;
    workload.template.terminating = workload.template.ignored = false;
    if (key.kind == SYM_STATEFUL_SET && newest->claims.len) {
        workload.template.claims.len = 0;
        cluster_warn(cluster,
                     arena_format(&cluster->arena, "StatefulSet %s",
                                  key_format(&cluster->arena, cluster, key.key)),
                     "is not in the input, so its new pods are planned without volumes");
    }
    TABLE_PUT(&cluster->arena, cluster->workloads, key, workload);
    return TABLE_ROW(cluster->workloads, key);
}

static bool apply_scale(struct cluster *cluster, const struct scale *scale, struct error *err)
{
    const sym namespace = sym_of(&cluster->symbols, scale->namespace);
    const char *kind = name_of(cluster, scale->kind);
    uint32_t row = find_workload(cluster, scale->kind, namespace, scale->name);
    if (row == NONE)
        row = infer_workload(cluster, scale, namespace);
    if (row == NONE)
        return error_set(err, "--scale: the input has neither %s %.*s/%.*s nor any pod of it", kind,
                         STR_BRIEF(scale->namespace), STR_BRIEF(scale->name));
    struct workload *workload = &cluster->workloads.at[row];
    if (owning_deployment(cluster, workload) != NONE)
        return error_set(err, "--scale: %s %.*s belongs to Deployment %s: scale that", kind,
                         STR_BRIEF(scale->name), name_of(cluster, workload->deployment));
    workload->replicas = scale->replicas;
    workload->scaled = true;
    return true;
}

/* Whether the pod's ordinal is among those that its StatefulSet wants. */
static bool has_wanted_ordinal(const struct cluster *cluster, const struct workload *set,
                               const struct pod *pod)
{
    const char *dash = strrchr(name_of(cluster, pod->key.name), '-');
    int64_t ordinal;
    return !dash || !str_to_int(str_of(dash + 1), &ordinal) ||
           (ordinal >= set->first_ordinal && ordinal - set->first_ordinal < set->replicas);
}

/* The higher, the sooner a pod goes when its workload shrinks. */
static double expendability(const struct pod *pod)
{
    return pod->node_name == SYM_EMPTY ? 2 * (double)NOT_CREATED : (double)pod->created;
}

static void add_replicas(struct cluster *cluster, uint32_t row, size_t missing,
                         struct arena *scratch)
{
    const struct workload *workload = &cluster->workloads.at[row];
    const bool ordered = workload->kind == SYM_STATEFUL_SET;
    const int64_t first = ordered ? workload->first_ordinal : 1;
    struct pod pod = workload->template;
    size_t added = 0;
    pod.workload = row;
    if (pod.owner_kind == SYM_DEPLOYMENT)
        pod.owner_kind = SYM_REPLICA_SET;
    for (int64_t number = first; missing; number++) {
        const struct arena_point mark = arena_mark(scratch);
        const char *name = arena_format(scratch, "%s-%lld", name_of(cluster, workload->key.name),
                                        (long long)number);
        pod.key.name = sym_of(&cluster->symbols, str_of(name));
        arena_rewind(scratch, mark);
        const struct pod *taken = TABLE_GET(cluster->pods, pod.key);
        if (taken && !(ordered && taken->ignored))
            continue;
        pod.predecessor = added < workload->retired.len ? &workload->retired.at[added++] : NULL;
        TABLE_PUT(&cluster->arena, cluster->pods, pod.key, pod);
        missing--;
    }
}

/* By workload: the pods that count as its replicas. */
static ranked_vec *list_replicas(struct cluster *cluster, struct arena *scratch)
{
    ranked_vec *live = NEW_ARRAY(scratch, ranked_vec, cluster->workloads.len);
    for (uint32_t p = 0; p < cluster->pods.len; p++) {
        struct pod *pod = &cluster->pods.at[p];
        if (pod->workload == NONE || pod->ignored)
            continue;
        /* A StatefulSet waits for a pod to be gone before it makes the next of that name. */
        const struct workload *workload = &cluster->workloads.at[pod->workload];
        if (workload->kind == SYM_STATEFUL_SET ? has_wanted_ordinal(cluster, workload, pod)
                                               : !pod->terminating)
            PUSH(scratch, live[pod->workload], (struct ranked){expendability(pod), p});
        else if (workload->kind == SYM_STATEFUL_SET)
            pod->ignored = workload->scaled;
    }
    return live;
}

static bool reconcile(struct cluster *cluster, struct arena *scratch, struct error *err)
{
    ranked_vec *live = list_replicas(cluster, scratch);
    const size_t count = cluster->workloads.len;
    size_t added = 0;
    /* StatefulSets go in the first round, as only they need particular names. */
    for (size_t turn = 0; turn < 2 * count; turn++) {
        const uint32_t w = (uint32_t)(turn % count);
        const struct workload *workload = &cluster->workloads.at[w];
        const size_t wanted = (size_t)workload->replicas;
        if ((workload->kind == SYM_STATEFUL_SET) != (turn < count) ||
            owning_deployment(cluster, workload) != NONE)
            continue;
        SORT(live[w], ranked_compare);
        for (size_t i = wanted; workload->scaled && i < live[w].len; i++)
            cluster->pods.at[live[w].at[i].id].ignored = true;
        const size_t missing = wanted - MIN(wanted, live[w].len);
        added += missing;
        if (added > MAX_REPLICAS)
            return error_set(err,
                             "%s %s: the workloads lack more than the limit of %d replicas in all",
                             name_of(cluster, workload->kind),
                             key_format(scratch, cluster, workload->key), MAX_REPLICAS);
        add_replicas(cluster, w, missing, scratch);
    }
    return true;
}

static void apply_autoscalers(struct cluster *cluster)
{
    EACH (autoscaler, cluster->autoscalers) {
        struct workload *workload = TABLE_GET(cluster->workloads, autoscaler->target);
        /* An autoscaler leaves a workload alone that is scaled to nothing. */
        if (workload && workload->replicas)
            workload->replicas = MAX(workload->replicas, autoscaler->minimum);
    }
}

bool replicas_expand(struct cluster *cluster, scale_list scales, struct error *err)
{
    struct arena scratch = {0};
    apply_autoscalers(cluster);
    EACH (scale, scales)
        if (!apply_scale(cluster, scale, err))
            return false;
    replicas_link(cluster);
    rollouts_retire_pods(cluster);
    const bool ok = reconcile(cluster, &scratch, err);
    arena_free(&scratch);
    return ok;
}
