#include "model/staleness.h"

#include "base/timestamp.h"
#include "model/offer.h"

/* The node's value as its pool would see it. False if the input does not tell. */
static bool find_value(const struct cluster *cluster, const struct node *node, sym key, sym *value)
{
    const sym type_name = node_known_label(node, SYM_INSTANCE_TYPE);
    const struct instance_type *type = TABLE_GET(cluster->types, type_name);
    *value = key == SYM_CAPACITY_TYPE ? node->capacity_type : node_known_label(node, key);
    if (*value == NONE && type)
        *value = label_value(type->labels, key);
    return *value != NONE || !(key == SYM_ARCH || key == SYM_OS || key_is_hardware(cluster, key) ||
                               key_is_given(cluster, key));
}

static const char *find_drift(struct arena *arena, const struct cluster *cluster,
                              const struct node *node)
{
    const struct pool *pool = &cluster->pools.at[node->pool];
    const struct node_claim *claim = TABLE_GET(cluster->node_claims, node->name);
    EACH (requirement, pool->requirements) {
        struct text text = {.arena = arena};
        sym value;
        if (!find_value(cluster, node, requirement->key, &value) ||
            requirement_holds(&cluster->symbols, requirement, value))
            continue;
        text_add(&text, STR("its pool now requires "));
        requirement_describe(&cluster->symbols, requirement, &text);
        return text.at;
    }
    EACH (label, pool->labels) {
        const sym value = label_value(node->labels, label->key);
        if (value != NONE && value != label->value)
            return arena_format(arena, "its pool now sets the label %s=%s",
                                name_of(cluster, label->key), name_of(cluster, label->value));
    }
    if (pool->template_hash != SYM_EMPTY && node->disruption.template_hash != SYM_EMPTY &&
        pool->template_hash != node->disruption.template_hash)
        return "its pool's template has changed";
    return claim && claim->drifted ? "its NodeClaim is marked Drifted" : NULL;
}

enum staleness node_staleness(struct arena *arena, const struct cluster *cluster,
                              const struct node *node, int64_t now, const char **why)
{
    if (node->pool == NONE || cluster->pools.at[node->pool].is_inferred)
        return STALE_NOT;
    const int64_t expiry =
        time_after(node->disruption.created, cluster->pools.at[node->pool].expire_after);
    if (expiry <= now) {
        *why = arena_format(arena, "it expired at %s", timestamp_format(arena, expiry));
        return STALE_EXPIRED;
    }
    *why = find_drift(arena, cluster, node);
    return *why ? STALE_DRIFTED : STALE_NOT;
}
