/* Finds things by name, and forgets them without leaving garbage. Zero one to make it empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    const char *key; /* borrowed until it is removed; NULL marks an empty slot */
    void *value;
    uint32_t hash;
};

struct map {
    struct map_slot *slots;
    size_t slot_count;
    size_t len;
};

/* NULL if the key is absent, or is itself NULL. */
void *map_get(const struct map *map, const char *key);

/* The key must be absent. */
void map_put(struct map *map, const char *key, void *value);
void map_remove(struct map *map, const char *key);

/* Frees neither keys nor values. */
void map_free(struct map *map);

#endif
