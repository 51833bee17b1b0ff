#include "os/random.h"

#include <math.h>
#include <sys/random.h>

#include "os/clock.h"

static uint32_t random_bits(void)
{
    uint32_t bits;
    return getrandom(&bits, sizeof bits, 0) == sizeof bits
               ? bits
               : (uint32_t)(uint64_t)(clock_seconds() * 1e9);
}

double backoff_seconds(unsigned failures, double least, double most)
{
    const double plain = MIN(ldexp(least, (int)MIN(MAX(failures, 1) - 1, 30)), most);
    return plain * (1 + random_bits() * 0x1p-34);
}

const char *random_suffix(struct arena *arena, size_t len)
{
    static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
    char *suffix = arena_alloc(arena, len + 1, 1);
    for (size_t i = 0; i < len; i++)
        suffix[i] = letters[random_bits() % (sizeof letters - 1)];
    return suffix;
}
