#include "controller/mirror/supply.h"

#include "controller/mirror/shuns.h"
#include "model/pricing/aws_catalog.h"

static bool has_zone(const struct cluster *cluster, sym zone)
{
    for (size_t i = 0; cluster->types.len && i < cluster->types.at[0].offerings.len; i++)
        if (cluster->types.at[0].offerings.at[i].zone == zone)
            return true;
    return zone == NONE;
}

/* The list is offered in the zones that pools and other people's nodes name. Our own nodes name
 * none, or the first of them would shut out the zones that have none yet. */
void supply_ensure_types(struct mirror *mirror)
{
    struct cluster *cluster = mirror->cluster;
    bool is_stale = !mirror->has_built_in_types || mirror->built_in_types_are_stale;
    if (mirror->objects[KIND_TYPE].len) {
        cluster->price_date = NULL;
        return;
    }
    EACH_IN (const struct host, host, mirror->objects[KIND_NODE]) {
        const sym zone =
            host_exists(host) && !host->machine ? node_known_label(&host->node, SYM_ZONE) : NONE;
        is_stale |= !has_zone(cluster, zone) && mirror->types_epoch != mirror->epochs.nodes;
    }
    if (!is_stale)
        return;
    EACH_IN (const struct host, host, mirror->objects[KIND_NODE])
        if (host_exists(host) && !host->machine)
            PUSH(&mirror->scratch, cluster->nodes, host->node);
    memset(&cluster->types, 0, sizeof cluster->types);
    aws_catalog_add(cluster, mirror->options->resolve.spot_discount);
    memset(&cluster->nodes, 0, sizeof cluster->nodes);
    arena_reset(&mirror->scratch);
    mirror->has_built_in_types = true;
    mirror->built_in_types_are_stale = false;
    mirror->types_epoch = mirror->epochs.nodes;
}

/* Or else a pod that just fits the price list's figure would have one node after another bought.
 * An estimated size is left to `types_correct`. */
static void correct_size(struct cluster *cluster, const struct node *node)
{
    static const sym resources[] = {SYM_CPU, SYM_MEMORY, SYM_PODS, SYM_STORAGE};
    const sym name = node_known_label(node, SYM_INSTANCE_TYPE);
    struct instance_type *type = TABLE_GET(cluster->types, name);
    for (size_t i = 0; type && type->size_rule == SIZE_EXACT && i < type->allocatable.len; i++) {
        const struct amount listed = type->allocatable.at[i];
        const int64_t seen = amount_of(node->allocatable, listed.resource);
        if (!seen || seen >= listed.value ||
            !ids_contain(resources, ARRAY_LEN(resources), listed.resource))
            continue;
        struct amount *amounts = arena_copy(&cluster->arena, type->allocatable.at,
                                            type->allocatable.len * sizeof *amounts);
        amounts[i].value = seen;
        type->allocatable.at = amounts;
    }
}

void supply_add_types(struct mirror *mirror, struct cluster *cluster)
{
    TABLE_FORK(&cluster->arena, cluster->types, mirror->cluster->types);
    TABLE_FORK(&cluster->arena, cluster->node_classes, mirror->cluster->node_classes);
    shuns_apply(mirror, cluster);
    EACH_IN (const struct machine, machine, mirror->objects[KIND_MACHINE])
        if (machine->phase == MACHINE_READY && host_exists(machine->host))
            correct_size(cluster, &machine->host->node);
}

static int64_t share_of(const struct pool *pool, const struct node *node, sym resource)
{
    if (label_value(node->labels, SYM_POOL) != pool->name)
        return 0;
    return resource == SYM_NODES ? 1 : amount_of(node->capacity, resource);
}

const struct pool *supply_find_pool(const struct mirror *mirror, const char *name)
{
    const sym key = name ? interner_find(&mirror->cluster->symbols, name, strlen(name)) : NONE;
    return TABLE_GET(mirror->cluster->pools, key);
}

double supply_left_of_limit(const struct mirror *mirror, const struct pool *pool,
                            const struct amount *limit)
{
    double left = (double)limit->value;
    EACH_IN (const struct host, host, mirror->objects[KIND_NODE])
        if (host_exists(host) && !machine_is_in_flight(host->machine))
            left -= (double)share_of(pool, &host->node, limit->resource);
    EACH_IN (const struct machine, machine, mirror->objects[KIND_MACHINE])
        if (machine_is_in_flight(machine) && machine->has_expected)
            left -= (double)share_of(pool, &machine->expected, limit->resource);
    EACH_IN (const struct claim_record, claim, mirror->objects[KIND_NODE_CLAIM])
        if (claim->has_size && !claim->is_held)
            left -= (double)share_of(pool, &claim->size, limit->resource);
    return left;
}

bool supply_is_within_limits(const struct mirror *mirror, const struct pool *pool,
                             amount_list capacity)
{
    EACH (limit, pool->limits)
        if ((limit->resource == SYM_NODES ? 1 : (double)amount_of(capacity, limit->resource)) >
            supply_left_of_limit(mirror, pool, limit))
            return false;
    return true;
}
