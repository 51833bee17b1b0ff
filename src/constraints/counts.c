#include "constraints/counts.h"

#include "base/interner.h"
#include "base/vec.h"

enum {
    FEW_DOMAINS = 32
};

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

static void make_own(struct arena *arena, struct counts *counts)
{
    counts->at = arena_copy(arena, counts->at, counts->len * sizeof *counts->at);
    counts->is_borrowed = false;
    if (counts->histogram) {
        counts->histogram = COPY_ARRAY(arena, counts->histogram, 1);
        counts->histogram->is_borrowed = true;
    }
}

static void track_histogram(struct arena *arena, struct counts *counts, int32_t before,
                            int32_t after)
{
    if (!counts->histogram) {
        counts->histogram = NEW(arena, struct counts);
        EACH (cell, *counts)
            if (cell->count)
                counts_add(arena, counts->histogram, (uint32_t)cell->count, 1);
        return;
    }
    if (before)
        counts_add(arena, counts->histogram, (uint32_t)before, -1);
    if (after)
        counts_add(arena, counts->histogram, (uint32_t)after, 1);
}

void counts_add(struct arena *arena, struct counts *counts, uint32_t domain, int32_t change)
{
    if (counts->is_borrowed)
        make_own(arena, counts);
    if (4 * (counts->domains + 1) > 3 * counts->len)
        grow(arena, counts);
    struct cell *cell = find(counts, domain);
    const int32_t before = cell->count, after = before + change;
    *cell = (struct cell){domain, after};
    counts->domains += (after != 0) - (before != 0);
    counts->total += change;
    if (counts->wants_histogram && (counts->histogram || counts->domains > FEW_DOMAINS))
        track_histogram(arena, counts, before, after);
    if (counts->at_least)
        track_least(counts, before, after);
    if (!after)
        close_gap(counts, (uint32_t)(cell - counts->at));
}

/* A count, and how many domains have it. */
struct run {
    int32_t count;
    int32_t domains;
};

static const struct counts *runs_of(const struct counts *counts)
{
    return counts->histogram ? counts->histogram : counts;
}

/* Of a cell of `runs_of(counts)`. */
static struct run run_in(const struct counts *counts, const struct cell *cell)
{
    return counts->histogram ? (struct run){(int32_t)cell->domain, cell->count}
                             : (struct run){cell->count, 1};
}

int32_t counts_least(struct counts *counts, uint32_t domains)
{
    if (counts->domains < domains || !counts->domains)
        return 0;
    if (counts->at_least)
        return counts->least;
    counts->least = INT32_MAX;
    EACH (cell, *runs_of(counts)) {
        const struct run run = run_in(counts, cell);
        if (!cell->count || run.count > counts->least)
            continue;
        counts->at_least =
            (run.count == counts->least ? counts->at_least : 0) + (uint32_t)run.domains;
        counts->least = run.count;
    }
    return counts->least;
}

int32_t counts_most(const struct counts *counts)
{
    int32_t most = 0;
    EACH (cell, *runs_of(counts))
        if (cell->count)
            most = MAX(most, run_in(counts, cell).count);
    return most;
}

int64_t counts_lacking(const struct counts *counts, int64_t level)
{
    int64_t lacking = 0;
    EACH (cell, *runs_of(counts)) {
        const struct run run = run_in(counts, cell);
        if (cell->count)
            lacking += MAX(level - run.count, 0) * run.domains;
    }
    return lacking;
}
