/* A bound volume's zone and region labels must include the node's. */
#include "constraints/rule.h"

extern const struct rule rule_volume_zone;

static const bitword *lacking(struct sites *sites, sym key)
{
    return sites_satisfying(sites, &(struct requirement){.key = key, .op = OP_DOES_NOT_EXIST});
}

/* A node with none of the four labels passes. A node's current label stands in for a beta one. */
static const bitword *sites_within(struct sites *sites, const struct requirement *zone)
{
    static const sym keys[] = {SYM_ZONE, SYM_REGION, SYM_BETA_ZONE, SYM_BETA_REGION};
    const struct requirement current = {sym_without_alias(zone->key), OP_IN, zone->values, 0};
    const bitword *unlabelled = sites->all, *own = sites_satisfying(sites, zone);
    const bitword *stand_in =
        sites_in_both(sites, lacking(sites, zone->key), sites_satisfying(sites, &current));
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        unlabelled = sites_in_both(sites, unlabelled, lacking(sites, keys[i]));
    return sites_in_either(sites, unlabelled, sites_in_either(sites, own, stand_in));
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    EACH (zone, class->sample->storage->zones)
        class_restrict(problem, class, &rule_volume_zone, sites_within(&problem->sites, zone));
}

const struct rule rule_volume_zone = {.prepare = prepare,
                                      .site_refusal = "node(s) had no available volume zone"};
