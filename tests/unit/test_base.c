/* Arenas, the interner and the heap. */
#include "base/heap.h"
#include "base/interner.h"
#include "base/rng.h"
#include "support/bench.h"

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char fill)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != fill)
            return false;
    return true;
}

static void test_arena_allocations_stay_apart(struct bench *bench)
{
    static const size_t sizes[] = {1, 0, 7, 100000, 3, 200000, 1 << 20, 9, 262144, 262143, 1};
    unsigned char *pieces[ARRAY_LEN(sizes)];
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        pieces[i] = arena_alloc(&bench->arena, sizes[i], 1);
        expect_true(bench, "new memory is zeroed", is_filled(pieces[i], sizes[i], 0));
        expect_int(bench, "memory is aligned", (int64_t)((uintptr_t)pieces[i] % _Alignof(double)),
                   0);
        memset(pieces[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
        expect_true(bench, "later allocations leave a piece alone",
                    is_filled(pieces[i], sizes[i], (unsigned char)(i + 1)));
}

static void test_arena_rewinds_to_a_mark(struct bench *bench)
{
    static const size_t sizes[] = {16, 200000, 1 << 20};
    struct arena *arena = &bench->arena;
    const char *kept = arena_format(arena, "before the mark");
    const struct arena_point mark = arena_mark(arena);
    const void *next = arena_alloc(arena, 1, 1);
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        for (int round = 0; round < 3; round++) {
            unsigned char *piece = arena_alloc(arena, sizes[i], 1);
            expect_true(bench, "reused memory is zeroed", is_filled(piece, sizes[i], 0));
            memset(piece, 0xff, sizes[i]);
        }
        arena_rewind(arena, mark);
        expect_true(bench, "a rewind gives the room back", arena_alloc(arena, 1, 1) == next);
        expect_text(bench, "a rewind keeps what is older", kept, "before the mark");
    }
}

static void test_interner_numbers_keys_in_order(struct bench *bench)
{
    enum {
        KEYS = 5000
    };
    struct interner interner = {.arena = &bench->arena};
    expect_int(bench, "an empty interner finds nothing", interner_find(&interner, "a", 1), NONE);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < KEYS; i++) {
            const struct str key = str_of(arena_format(&bench->arena, "key-%u", i));
            uint32_t id;
            const bool is_new = intern_new(&interner, key.at, key.len, &id);
            if (!expect_int(bench, "a key is new only once", is_new, pass == 0) ||
                !expect_int(bench, "a key keeps its number as the table grows", id, i) ||
                !expect_text(bench, "its copy ends in a NUL", interner.keys.at[id].at, key.at))
                return;
        }
    }
    expect_int(bench, "a known key is found", interner_find(&interner, "key-42", 6), 42);
    expect_int(bench, "a prefix is another key", interner_find(&interner, "key-", 4), NONE);
}

static void test_interner_compares_bytes(struct bench *bench)
{
    static const char zeros[20] = {0};
    struct interner interner = {.arena = &bench->arena};
    char buffer[] = "same";
    for (uint32_t len = 0; len <= sizeof zeros; len++)
        expect_int(bench, "runs of NULs differ by length", intern(&interner, zeros, len), len);
    const char *copy = intern_copy(&interner, buffer, 4);
    buffer[0] = 'g';
    expect_text(bench, "the copy outlives its source", copy, "same");
    expect_true(bench, "equal bytes share an address", intern_copy(&interner, "same", 4) == copy);
    expect_true(bench, "no bytes have no copy", !intern_copy(&interner, "", 0));
}

static void test_heap_agrees_with_sorting(struct bench *bench)
{
    struct rng rng = {1};
    for (uint32_t size = 1; size <= 60; size++) {
        ranked_vec heap = {0}, sorted = {0};
        for (uint32_t id = size; id-- > 0;) {
            const struct ranked item = {rng_below(&rng, 8), id};
            PUSH(&bench->arena, heap, item);
            PUSH(&bench->arena, sorted, item);
        }
        heap_order(&heap);
        while (sorted.len) {
            SORT(sorted, ranked_compare);
            if (!expect_int(bench, "the lowest key is first, then the lowest id", heap.at[0].id,
                            sorted.at[0].id))
                return;
            if (rng_chance(&rng, 0.4)) {
                sorted.at[0].key = rng_below(&rng, 8);
                heap_rekey_first(&heap, sorted.at[0].key);
            } else {
                sorted.at[0] = sorted.at[--sorted.len];
                heap_pop(&heap);
            }
        }
        expect_int(bench, "every item is popped once", (int64_t)heap.len, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_arena_allocations_stay_apart),   TEST(test_arena_rewinds_to_a_mark),
        TEST(test_interner_numbers_keys_in_order), TEST(test_interner_compares_bytes),
        TEST(test_heap_agrees_with_sorting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
