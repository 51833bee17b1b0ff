#include "constraints/counts.h"

#include "base/interner.h"
#include "base/vec.h"

static struct cell *find(const struct counts *counts, uint32_t domain)
{
    uint32_t i = counts_home(counts, domain);
    while (counts->at[i].count && counts->at[i].domain != domain)
        i = (i + 1) & (counts->len - 1);
    return &counts->at[i];
}

static void grow(struct arena *arena, struct counts *counts)
{
    const struct counts old = *counts;
    counts->len = MAX(2 * old.len, 4);
    counts->at = NEW_ARRAY(arena, struct cell, counts->len);
    EACH (cell, old)
        if (cell->count)
            *find(counts, cell->domain) = *cell;
}

/* Moves later cells back, so that no search stops early at the emptied one. */
static void close_gap(struct counts *counts, uint32_t gap)
{
    const uint32_t mask = counts->len - 1;
    for (uint32_t i = (gap + 1) & mask; counts->at[i].count; i = (i + 1) & mask) {
        if (probe_passes(counts_home(counts, counts->at[i].domain), gap, i, mask)) {
            counts->at[gap] = counts->at[i];
            counts->at[i].count = 0;
            gap = i;
        }
    }
}

static void track_least(struct counts *counts, int32_t before, int32_t after)
{
    if (after && after < counts->least) {
        counts->least = after;
        counts->at_least = 1;
    } else {
        counts->at_least += after == counts->least;
        counts->at_least -= before == counts->least;
    }
}

void counts_add(struct arena *arena, struct counts *counts, uint32_t domain, int32_t change)
{
    if (counts->is_borrowed) {
        counts->at = arena_copy(arena, counts->at, counts->len * sizeof *counts->at);
        counts->is_borrowed = false;
    }
    if (4 * (counts->domains + 1) > 3 * counts->len)
        grow(arena, counts);
    struct cell *cell = find(counts, domain);
    const int32_t before = cell->count, after = before + change;
    *cell = (struct cell){domain, after};
    counts->domains += (after != 0) - (before != 0);
    if (counts->at_least)
        track_least(counts, before, after);
    if (!after)
        close_gap(counts, (uint32_t)(cell - counts->at));
}

int32_t counts_least(struct counts *counts, uint32_t domains)
{
    if (counts->domains < domains || !counts->domains)
        return 0;
    if (!counts->at_least) {
        counts->least = INT32_MAX;
        EACH (cell, *counts)
            if (cell->count)
                track_least(counts, 0, cell->count);
    }
    return counts->least;
}
