#include "controller/mirror/shuns.h"

#include <stdlib.h>

#include "controller/mirror/supply.h"
#include "model/disruption/staleness.h"

enum {
    /* After this many failed launches in a zone, another zone is the better bet. */
    MOST_FAILED_LAUNCHES = 5,
    /* In seconds, on top of --batch-max. */
    PLANNING_TIME = 5,
};

static void note_change(struct mirror *mirror)
{
    mirror->epochs.supply++;
    mirror->epochs.freed++;
    mirror->epochs.threat++;
}

static bool is_same_or_both_null(const char *a, const char *b)
{
    return a == b || chars_equal(a, b);
}

static bool is_in_zone_of(const struct shun *shun, const struct machine *machine)
{
    return chars_equal(shun->zone, machine->zone) &&
           chars_equal(shun->capacity_type, machine->capacity_type) &&
           (!shun->pool || chars_equal(shun->pool, machine->pool));
}

/* `pool` and `type` may be NULL, for all. */
static struct shun *add_shun(struct mirror *mirror, const struct machine *machine, const char *pool,
                             const char *type, double now)
{
    const struct options *options = mirror->options;
    struct shun *shun = NULL;
    EACH_IN (struct shun, other, mirror->shuns)
        if (is_in_zone_of(other, machine) && is_same_or_both_null(other->pool, pool) &&
            is_same_or_both_null(other->type, type))
            shun = other;
    if (!shun) {
        shun = heap_alloc(sizeof *shun);
        str_keep(&shun->pool, str_of(pool ? pool : ""));
        str_keep(&shun->type, str_of(type ? type : ""));
        str_keep(&shun->zone, str_of(machine->zone));
        str_keep(&shun->capacity_type, str_of(machine->capacity_type));
        chain_append(&mirror->shuns, &shun->link, shun);
    }
    shun->is_active = true;
    shun->until = now + options->shun_time;
    shun->remembered_until = shun->until + (type ? 4 * options->launch_timeout : 0);
    return shun;
}

/* The next plan passes over the types that failed earlier too, even if their time is up. Or else
 * the cheapest would be tried in turn for ever, and a dearer one that could be had never. */
static void renew_earlier_shuns(struct mirror *mirror, const struct machine *machine, double now)
{
    const struct options *options = mirror->options;
    const double until = now + MIN(options->shun_time, options->batch_max + PLANNING_TIME);
    EACH_IN (struct shun, shun, mirror->shuns) {
        if (!shun->type || !is_in_zone_of(shun, machine))
            continue;
        shun->is_active = true;
        shun->until = MAX(shun->until, until);
    }
}

/* Whether too many launches have failed in the machine's zone. If so, the count begins again. */
static bool uses_up_zone(struct mirror *mirror, const struct machine *machine)
{
    size_t failed = 0;
    EACH_IN (const struct shun, shun, mirror->shuns)
        failed += shun->counts_against_zone && is_in_zone_of(shun, machine);
    if (failed <= MOST_FAILED_LAUNCHES)
        return false;
    EACH_IN (struct shun, shun, mirror->shuns)
        shun->counts_against_zone &= !is_in_zone_of(shun, machine);
    return true;
}

void supply_shun(struct mirror *mirror, const struct machine *machine, enum shun_scope scope,
                 double now)
{
    const char *pool = scope == SHUN_IN_POOL ? machine->pool : NULL;
    if (!machine->type || !machine->zone || !machine->capacity_type)
        return;
    const value_list alternatives =
        value_items(value_at(mirror_tree(mirror, &machine->object), "spec.alternatives"));
    renew_earlier_shuns(mirror, machine, now);
    if (scope != SHUN_ZONE) {
        add_shun(mirror, machine, pool, machine->type, now)->counts_against_zone = true;
        EACH (alternative, alternatives)
            add_shun(mirror, machine, pool,
                     str_chars(&mirror->scratch, str_at(alternative, "instanceType")), now);
    }
    const bool takes_zone = scope == SHUN_ZONE || uses_up_zone(mirror, machine);
    if (takes_zone)
        add_shun(mirror, machine, pool, NULL, now);
    LOG(mirror->log, LOG_WARN, "shunning an offering", "pool", pool ? pool : "*", "instanceType",
        takes_zone ? "*" : machine->type, "zone", machine->zone, "capacityType",
        machine->capacity_type);
    note_change(mirror);
}

void supply_expire(struct mirror *mirror, double now)
{
    EACH_IN (struct shun, shun, mirror->shuns) {
        if (now < shun->until)
            continue;
        if (shun->is_active)
            note_change(mirror);
        shun->is_active = shun->counts_against_zone = false;
        if (now < shun->remembered_until)
            continue;
        link_remove(&shun->link);
        free(shun->pool);
        free(shun->type);
        free(shun->zone);
        free(shun->capacity_type);
        free(shun);
    }
}

size_t supply_count_shunned(const struct mirror *mirror)
{
    size_t count = 0;
    EACH_IN (const struct shun, shun, mirror->shuns)
        count += shun->is_active;
    return count;
}

/* The key of a label that the pool requires its offerings not to have. */
static sym exclusion_key(struct cluster *cluster, const char *pool_name)
{
    const sym name = sym_of(&cluster->symbols, str_of(pool_name)),
              key = sym_of(
                  &cluster->symbols,
                  str_of(arena_format(&cluster->arena, LAUNCH_FAILED_PREFIX "%s", pool_name)));
    struct pool *pool = TABLE_GET(cluster->pools, name);
    requirement_vec requirements = {0};
    if (!pool)
        return key;
    EACH (requirement, pool->requirements) {
        if (requirement->key == key)
            return key;
        PUSH(&cluster->arena, requirements, *requirement);
    }
    PUSH(&cluster->arena, requirements, (struct requirement){.key = key, .op = OP_DOES_NOT_EXIST});
    pool->requirements = (selector){requirements.at, requirements.len};
    return key;
}

/* `key` is NONE for a shun in all pools. */
static void apply_to_type(struct cluster *cluster, const struct shun *shun, sym key,
                          struct instance_type *type)
{
    struct offering *offerings =
        arena_copy(&cluster->arena, type->offerings.at, type->offerings.len * sizeof *offerings);
    for (size_t i = 0; i < type->offerings.len; i++) {
        struct offering *offering = &offerings[i];
        if (!chars_equal(shun->zone, name_of(cluster, offering->zone)) ||
            !chars_equal(shun->capacity_type, name_of(cluster, offering->capacity_type)))
            continue;
        if (key == NONE) {
            offering->unavailable = true;
        } else {
            const label_vec labels = labels_with(&cluster->arena, offering->labels, key, SYM_TRUE);
            offering->labels = (label_list){labels.at, labels.len};
        }
    }
    type->offerings.at = offerings;
}

void shuns_apply(const struct mirror *mirror, struct cluster *cluster)
{
    EACH_IN (const struct shun, shun, mirror->shuns) {
        if (!shun->is_active)
            continue;
        const sym key = shun->pool ? exclusion_key(cluster, shun->pool) : NONE;
        EACH (type, cluster->types)
            if (!shun->type || chars_equal(shun->type, name_of(cluster, type->name)))
                apply_to_type(cluster, shun, key, type);
    }
}
