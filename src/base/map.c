#include "base/map.h"

#include <stdlib.h>

#include "base/interner.h"

static struct map_slot *probe(const struct map *map, const char *key, uint32_t hash)
{
    const size_t mask = map->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct map_slot *slot = &map->slots[i];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *map_get(const struct map *map, const char *key)
{
    return key && map->len ? probe(map, key, hash_bytes(key, strlen(key)))->value : NULL;
}

static void grow(struct map *map)
{
    const struct map old = *map;
    map->slot_count = MAX(2 * old.slot_count, 16);
    map->slots = heap_alloc(map->slot_count * sizeof *map->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].key)
            *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, const char *key, void *value)
{
    const uint32_t hash = hash_bytes(key, strlen(key));
    if (++map->len * 2 > map->slot_count)
        grow(map);
    *probe(map, key, hash) = (struct map_slot){key, value, hash};
}

void map_remove(struct map *map, const char *key)
{
    const struct map_slot *found = map->len ? probe(map, key, hash_bytes(key, strlen(key))) : NULL;
    if (!found || !found->key)
        return;
    const size_t mask = map->slot_count - 1;
    size_t gap = (size_t)(found - map->slots);
    for (size_t i = (gap + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
        if (probe_passes(map->slots[i].hash, gap, i, mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap] = (struct map_slot){0};
    map->len--;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
