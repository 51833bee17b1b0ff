/* Disjoint sets of small integers. `parents` holds, for each, another of its set, or itself at the
 * root. */
#ifndef BASE_FOREST_H
#define BASE_FOREST_H

#include <stdint.h>

static inline uint32_t forest_root(uint32_t *parents, uint32_t id)
{
    while (parents[id] != id) {
        parents[id] = parents[parents[id]];
        id = parents[id];
    }
    return id;
}

/* The root of `kept` becomes that of both sets. */
static inline void forest_join(uint32_t *parents, uint32_t kept, uint32_t other)
{
    const uint32_t root = forest_root(parents, kept);
    parents[forest_root(parents, other)] = root;
}

#endif
