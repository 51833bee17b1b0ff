#include "model/decode/kinds.h"
#include "model/decode/resources.h"
#include "model/decode/selectors.h"

static void decode_requirements(struct decoder *d, const struct value *from, struct pool *pool)
{
    const value_list entries = get_maps(d, from, "requirements");
    requirement_vec requirements = {0};
    VEC(struct min_values) min_values = {0};
    EACH (entry, entries) {
        struct requirement requirement = as_pool_requirement(d, entry);
        const int32_t least =
            get_int(d, entry, "minValues", (struct int_range){1, MAX_MIN_VALUES, 1});
        requirement.key = sym_without_alias(requirement.key);
        if (requirement.key == SYM_HOSTNAME)
            decode_fail(d, entry, "a pool cannot restrict kubernetes.io/hostname");
        PUSH(d->scratch, requirements, requirement);
        if (least > 1)
            PUSH(d->scratch, min_values, (struct min_values){requirement.key, (uint32_t)least});
    }
    pool->requirements = (selector)SHARED(d->cluster, requirements);
    pool->min_values = (__typeof__(pool->min_values))SHARED(d->cluster, min_values);
}

void decode_node_pool(struct decoder *d)
{
    const struct value *template = get_map(d, d->spec, "template");
    const struct value *node = get_map(d, template, "spec");
    struct pool pool = {.name = d->key.name};
    decode_require(d, d->document->root, "spec");
    decode_require(d, d->spec, "template");
    decode_expect_only(d, d->spec, "template limits weight replicas disruption");
    decode_expect_only(d, template, "metadata spec");
    decode_expect_only(
        d, node,
        "requirements taints startupTaints nodeClassRef expireAfter terminationGracePeriod");
    pool.labels = get_labels(d, get_map(d, template, "metadata"), "labels");
    pool.taints = get_taints(d, node, "taints");
    /* Checked, but not kept: an agent lifts them before the node takes pods. */
    get_taints(d, node, "startupTaints");
    decode_requirements(d, node, &pool);
    pool.limits = get_amounts(d, d->spec, "limits");
    pool.weight = get_int(d, d->spec, "weight", (struct int_range){0, 100, 0});
    pool.is_static = value_get(d->spec, "replicas");
    TABLE_PUT(&d->cluster->arena, d->cluster->pools, pool.name, pool);
}
