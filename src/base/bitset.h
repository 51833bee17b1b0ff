/* Sets of small integers. The owner knows the size; bits past it stay clear. */
#ifndef BASE_BITSET_H
#define BASE_BITSET_H

#include "base/arena.h"

typedef uint64_t bitword;

static inline size_t bitset_words(size_t bits)
{
    return (bits + 63) / 64;
}

static inline bitword *bitset_new(struct arena *arena, size_t bits)
{
    return NEW_ARRAY(arena, bitword, bitset_words(bits));
}

static inline bool bit_test(const bitword *set, size_t bit)
{
    return set[bit / 64] >> (bit % 64) & 1;
}

static inline void bit_set(bitword *set, size_t bit)
{
    set[bit / 64] |= (bitword)1 << (bit % 64);
}

static inline void bit_clear(bitword *set, size_t bit)
{
    set[bit / 64] &= ~((bitword)1 << (bit % 64));
}

static inline void bitset_fill(bitword *set, size_t bits)
{
    for (size_t i = 0; i < bits / 64; i++)
        set[i] = ~(bitword)0;
    if (bits % 64)
        set[bits / 64] = ((bitword)1 << (bits % 64)) - 1;
}

static inline void bitset_and(bitword *set, const bitword *other, size_t bits)
{
    for (size_t i = 0; i < bitset_words(bits); i++)
        set[i] &= other[i];
}

static inline void bitset_or(bitword *set, const bitword *other, size_t bits)
{
    for (size_t i = 0; i < bitset_words(bits); i++)
        set[i] |= other[i];
}

/* The first member from `from` on, or `bits` if there is none below that. */
static inline uint32_t bitset_next(const bitword *set, size_t from, size_t bits)
{
    while (from < bits) {
        const bitword rest = set[from / 64] >> (from % 64);
        if (rest) {
            from += (size_t)__builtin_ctzll(rest);
            break;
        }
        from = (from / 64 + 1) * 64;
    }
    return (uint32_t)MIN(from, bits);
}

#define EACH_BIT(bit, set, bits)                                                                   \
    for (uint32_t bit = bitset_next(set, 0, bits); (bit) < (bits);                                 \
         (bit) = bitset_next(set, (bit) + 1, bits))

#endif
