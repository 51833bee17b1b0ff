/* What a long-running process needs to forget things: the map, the chain, and removal from tables.
 */
#include "base/chain.h"
#include "base/map.h"
#include "base/rng.h"
#include "base/table.h"
#include "support/bench.h"

enum {
    KEYS = 200,
    STEPS = 20000
};

static void test_map_and_table_agree_with_an_array(struct bench *bench)
{
    const char *keys[KEYS];
    bool present[KEYS] = {0};
    struct map map = {0};
    TABLE(uint32_t) table = {0};
    struct rng rng = {1};
    size_t count = 0, wrong = 0;
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = arena_format(&bench->arena, "key-%zu", i);
    for (size_t step = 0; step < STEPS; step++) {
        const uint32_t key = rng_below(&rng, KEYS), asked = rng_below(&rng, KEYS);
        if (present[key]) {
            map_remove(&map, keys[key]);
            TABLE_REMOVE(table, key);
        } else {
            map_put(&map, keys[key], &present[key]);
            TABLE_PUT(&bench->arena, table, key, key);
        }
        count += (present[key] = !present[key]) ? 1 : (size_t)-1;
        const uint32_t *row = TABLE_GET(table, asked);
        wrong += map_get(&map, keys[asked]) != (present[asked] ? &present[asked] : NULL);
        wrong += present[asked] ? !row || *row != asked : row != NULL;
        wrong += map.len != count || table.len != count;
    }
    expect_int(bench, "each finds what is there, and nothing else", (int64_t)wrong, 0);
    map_free(&map);
}

static void test_a_forked_interner_grows_by_itself(struct bench *bench)
{
    struct interner parent = {.arena = &bench->arena};
    intern(&parent, "old", 3);
    struct interner fork = interner_fork(&bench->arena, &parent);
    expect_int(bench, "the parent goes on", intern(&parent, "mine", 4), 1);
    expect_int(bench, "the fork goes on", intern(&fork, "yours", 5), 1);
    expect_int(bench, "old ids stay", interner_find(&fork, "old", 3), 0);
    expect_int(bench, "the fork does not see the parent's news", interner_find(&fork, "mine", 4),
               NONE);
    expect_int(bench, "nor the parent the fork's", interner_find(&parent, "yours", 5), NONE);
}

struct letter {
    char name;
    struct link link;
};

static const char *spell(struct arena *arena, const struct chain *chain)
{
    struct text text = {.arena = arena};
    EACH_IN (const struct letter, letter, *chain)
        text_add(&text, (struct str){&letter->name, 1});
    return text_chars(&text);
}

static void test_items_move_between_chains_during_a_walk(struct bench *bench)
{
    struct letter letters[5] = {0};
    struct chain all = {0}, odd = {0};
    for (size_t i = 0; i < ARRAY_LEN(letters); i++) {
        letters[i].name = (char)('a' + i);
        chain_append(&all, &letters[i].link, &letters[i]);
    }
    EACH_IN (struct letter, letter, all)
        if (letter->name % 2)
            chain_append(&odd, &letter->link, letter);
    expect_text(bench, "the first, a middle and the last one can leave", spell(&bench->arena, &all),
                "bd");
    expect_text(bench, "they keep their order", spell(&bench->arena, &odd), "ace");
    expect_int(bench, "lengths follow", (int64_t)(10 * all.len + odd.len), 23);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_map_and_table_agree_with_an_array),
        TEST(test_a_forked_interner_grows_by_itself),
        TEST(test_items_move_between_chains_during_a_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
