/* The sparse counts of pods by domain, against a plain array. */
#include "base/rng.h"
#include "constraints/counts.h"
#include "support/bench.h"

enum {
    MOST_DOMAINS = 100,
    LEVEL = 4,
};

struct plain {
    uint32_t len;
    uint32_t domains[MOST_DOMAINS];
    int32_t counts[MOST_DOMAINS];
};

static bool agree(struct bench *bench, struct counts *counts, const struct plain *plain,
                  bool ask_least)
{
    int32_t least = INT32_MAX, least_held = INT32_MAX;
    int32_t most = 0, total = 0, lacking = 0;
    uint32_t held = 0;
    for (uint32_t i = 0; i < plain->len; i++) {
        const int32_t count = plain->counts[i];
        if (!expect_int(bench, "a count is the sum of its changes",
                        counts_get(counts, plain->domains[i]), count))
            return false;
        held += count > 0;
        most = MAX(most, count);
        total += count;
        lacking += count ? MAX(LEVEL - count, 0) : 0;
        least = MIN(least, count);
        least_held = count ? MIN(least_held, count) : least_held;
    }
    if (!expect_int(bench, "only domains that hold any are counted", counts->domains, held) ||
        !expect_int(bench, "the most", counts_most(counts), most) ||
        !expect_int(bench, "the total", counts->total, total) ||
        !expect_int(bench, "what a level takes", counts_lacking(counts, LEVEL), lacking))
        return false;
    return !ask_least || (expect_int(bench, "the least of all domains",
                                     counts_least(counts, plain->len), least) &&
                          expect_int(bench, "the least of those that hold any",
                                     counts_least(counts, held), held ? least_held : 0));
}

static void test_counts_agree_with_an_array(struct bench *bench)
{
    static const uint32_t sizes[] = {1, 2, 3, 6, 12, 25, MOST_DOMAINS};
    struct rng rng = {7};
    for (size_t round = 0; round < 4 * ARRAY_LEN(sizes); round++) {
        struct plain plain = {.len = sizes[round % ARRAY_LEN(sizes)]};
        struct counts counts = {.wants_histogram = round % 2};
        for (uint32_t i = 0; i < plain.len; i++)
            plain.domains[i] = (uint32_t)rng_next(&rng) << 8 | i;
        for (int step = 0; step < 2000; step++) {
            const uint32_t i = rng_below(&rng, plain.len);
            const int32_t drawn = (int32_t)rng_below(&rng, 6) - (step / 250 % 2 ? 4 : 2);
            const int32_t change = MAX(drawn, -plain.counts[i]);
            plain.counts[i] += change;
            counts_add(&bench->arena, &counts, plain.domains[i], change);
            /* The least is cached, so it must also survive changes between two questions. */
            if (!agree(bench, &counts, &plain, rng_chance(&rng, 0.3)))
                return;
        }
    }
}

static void test_a_borrower_leaves_the_histogram_alone(struct bench *bench)
{
    struct counts owner = {.wants_histogram = true};
    for (uint32_t domain = 0; domain < MOST_DOMAINS; domain++)
        counts_add(&bench->arena, &owner, domain, 1);
    struct counts borrower = owner;
    borrower.is_borrowed = true;
    counts_add(&bench->arena, &borrower, 0, 5);
    expect_int(bench, "the borrower's most", counts_most(&borrower), 6);
    expect_int(bench, "the owner's most", counts_most(&owner), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_counts_agree_with_an_array),
        TEST(test_a_borrower_leaves_the_histogram_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
