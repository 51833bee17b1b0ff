/* Seeded pseudo-random numbers (SplitMix64): the same sequence on every machine. */
#ifndef BASE_RNG_H
#define BASE_RNG_H

#include "base/macros.h"

struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t z = rng->state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* In [0, bound), for a bound below 2^32. */
static inline uint32_t rng_below(struct rng *rng, size_t bound)
{
    return (uint32_t)((rng_next(rng) >> 32) * bound >> 32);
}

/* In [0, 1). */
static inline double rng_unit(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

static inline bool rng_chance(struct rng *rng, double probability)
{
    return rng_unit(rng) < probability;
}

static inline void rng_shuffle(struct rng *rng, uint32_t *ids, size_t len)
{
    for (; len > 1; len--) {
        const uint32_t other = rng_below(rng, len), id = ids[other];
        ids[other] = ids[len - 1];
        ids[len - 1] = id;
    }
}

#endif
