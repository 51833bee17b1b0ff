#include "controller/mirror/supply.h"

#include <stdlib.h>

#include "model/aws_catalog.h"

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

static void note_change(struct mirror *mirror)
{
    mirror->epochs.supply++;
    mirror->epochs.freed++;
    mirror->epochs.threat++;
}

void supply_shun(struct mirror *mirror, const struct machine *machine, bool whole_zone,
                 double until)
{
    /* After this many types have failed in a zone, trying the next cheapest is a waste of time. */
    enum {
        MOST_FAILED_TYPES = 5
    };
    size_t failed = 1;
    if (!machine->type || !machine->zone || !machine->capacity_type)
        return;
    EACH_IN (struct shun, other, mirror->shuns) {
        if (!chars_equal(other->zone, machine->zone) ||
            !chars_equal(other->capacity_type, machine->capacity_type))
            continue;
        if (!whole_zone && chars_equal(other->type, machine->type)) {
            other->until = until;
            return;
        }
        failed++;
    }
    struct shun *shun = heap_alloc(sizeof *shun);
    shun->until = until;
    str_keep(&shun->type,
             whole_zone || failed > MOST_FAILED_TYPES ? STR("") : str_of(machine->type));
    str_keep(&shun->zone, str_of(machine->zone));
    str_keep(&shun->capacity_type, str_of(machine->capacity_type));
    chain_append(&mirror->shuns, &shun->link, shun);
    LOG(mirror->log, LOG_WARN, "shunning an offering", "instanceType",
        shun->type ? shun->type : "*", "zone", machine->zone, "capacityType",
        machine->capacity_type);
    note_change(mirror);
}

void supply_expire(struct mirror *mirror, double now)
{
    EACH_IN (struct shun, shun, mirror->shuns) {
        if (now < shun->until)
            continue;
        link_remove(&shun->link);
        free(shun->type);
        free(shun->zone);
        free(shun->capacity_type);
        free(shun);
        note_change(mirror);
    }
}

static void apply_shun(struct cluster *cluster, const struct shun *shun, struct instance_type *type)
{
    if (shun->type && !chars_equal(shun->type, name_of(cluster, type->name)))
        return;
    struct offering *offerings =
        arena_copy(&cluster->arena, type->offerings.at, type->offerings.len * sizeof *offerings);
    for (size_t i = 0; i < type->offerings.len; i++)
        offerings[i].unavailable |=
            chars_equal(shun->zone, name_of(cluster, offerings[i].zone)) &&
            chars_equal(shun->capacity_type, name_of(cluster, offerings[i].capacity_type));
    type->offerings.at = offerings;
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
    EACH_IN (const struct shun, shun, mirror->shuns)
        EACH (type, cluster->types)
            apply_shun(cluster, shun, type);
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

bool supply_is_within_limits(const struct mirror *mirror, const struct pool *pool,
                             amount_list capacity)
{
    EACH (limit, pool->limits) {
        double used =
            limit->resource == SYM_NODES ? 1 : (double)amount_of(capacity, limit->resource);
        EACH_IN (const struct host, host, mirror->objects[KIND_NODE])
            if (host_exists(host) && !machine_is_in_flight(host->machine))
                used += (double)share_of(pool, &host->node, limit->resource);
        EACH_IN (const struct machine, machine, mirror->objects[KIND_MACHINE])
            if (machine_is_in_flight(machine) && machine->has_expected)
                used += (double)share_of(pool, &machine->expected, limit->resource);
        EACH_IN (const struct claim_record, claim, mirror->objects[KIND_NODE_CLAIM])
            if (claim->has_size && !claim->is_held)
                used += (double)share_of(pool, &claim->size, limit->resource);
        if (used > (double)limit->value)
            return false;
    }
    return true;
}
