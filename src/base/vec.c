#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

void *vec_grow(struct arena *arena, const void *items, size_t len, size_t *cap, size_t needed,
               size_t size)
{
    *cap = MAX(MAX(needed, 4), *cap * 2);
    void *grown = arena_alloc_raw(arena, *cap, size);
    return len ? memcpy(grown, items, len * size) : grown;
}

void sort_items(void *items, size_t len, size_t size, int (*compare)(const void *, const void *))
{
    if (len > 1)
        qsort(items, len, size, compare);
}

int ranked_compare(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->id, b->id);
}

bool ids_contain(const uint32_t *ids, size_t len, uint32_t id)
{
    for (size_t i = 0; i < len; i++)
        if (ids[i] == id)
            return true;
    return false;
}

void ids_add(struct arena *arena, id_vec *ids, uint32_t id)
{
    if (!ids_contain(ids->at, ids->len, id))
        PUSH(arena, *ids, id);
}
