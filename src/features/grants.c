#include "features/grants.h"

#include "features/passes.h"
#include "model/dedication.h"

toleration_vec grants_for(struct cluster *cluster, struct arena *arena, const struct pod *pod,
                          id_vec resources)
{
    struct claimant claimant = {.namespace = name_of(cluster, pod->key.namespace),
                                .daemon_set = dedication_daemon_set(cluster, pod),
                                .offered = resources};
    toleration_vec grants = {0};
    EACH (request, pod->spec->requests)
        if (request->resource > SYM_STORAGE)
            PUSH(arena, claimant.asks_for, name_of(cluster, request->resource));
    const pass_vec passes = passes_earned(arena, cluster, &claimant);
    EACH (pass, passes) {
        /* Only a toleration of every value matches an unnamed one. */
        const struct taint taint = {sym_of(&cluster->symbols, str_of(pass->key)), SYM_UNNAMED,
                                    pass->effect};
        if (!tolerates(pod->spec->tolerations, &taint))
            PUSH(arena, grants, (struct toleration){taint.key, NONE, taint.effect});
    }
    return grants;
}

void extended_resources_add(const struct cluster *cluster, struct arena *arena, amount_list amounts,
                            id_vec *resources)
{
    EACH (amount, amounts)
        if (amount->resource > SYM_STORAGE && strchr(name_of(cluster, amount->resource), '/'))
            ids_add(arena, resources, amount->resource);
}

id_vec extended_resources(const struct cluster *cluster, struct arena *arena)
{
    id_vec resources = {0};
    EACH (node, cluster->nodes)
        extended_resources_add(cluster, arena, node->capacity, &resources);
    EACH (type, cluster->types)
        extended_resources_add(cluster, arena, type->allocatable, &resources);
    return resources;
}

static void apply_to(struct cluster *cluster, struct arena *arena, struct pod *pod,
                     id_vec resources, bool acts)
{
    const toleration_vec grants = grants_for(cluster, arena, pod, resources);
    struct pod_spec spec = *pod->spec;
    toleration_vec all = {0};
    if (!grants.len)
        return;
    EACH (toleration, spec.tolerations)
        PUSH(arena, all, *toleration);
    EACH (toleration, grants)
        if (!acts || toleration->effect != EFFECT_NO_EXECUTE)
            PUSH(arena, all, *toleration);
    spec.tolerations = (toleration_list)SHARED(cluster, all);
    pod->spec = intern_copy(&cluster->shared, &spec, sizeof spec);
    if (!acts)
        pod->granted = (toleration_list)SHARED(cluster, grants);
}

void grants_apply(struct cluster *cluster, bool acts)
{
    struct arena arena = {0};
    if (!cluster->dedications.len)
        return;
    const id_vec resources = acts ? (id_vec){0} : extended_resources(cluster, &arena);
    const struct arena_point mark = arena_mark(&arena);
    for (size_t i = 0; i < cluster->pods.len + (acts ? 0 : cluster->daemons.len); i++) {
        apply_to(cluster, &arena,
                 i < cluster->pods.len ? &cluster->pods.at[i]
                                       : &cluster->daemons.at[i - cluster->pods.len],
                 resources, acts);
        arena_rewind(&arena, mark);
    }
    arena_free(&arena);
}
