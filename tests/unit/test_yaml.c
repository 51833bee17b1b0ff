/* YAML as kubectl reads it. */
#include "support/documents.h"

struct row {
    const char *rule, *data, *want;
};

static const char *read_data(struct bench *bench, const char *data)
{
    return data_in(&bench->arena, str_of(arena_format(&bench->arena, "kind: X\ndata: %s", data)));
}

static void test_scalars(struct bench *bench)
{
    static const struct row rows[] = {
        {"YAML 1.1's words for true", "[y, Y, yes, Yes, on, ON, true, TRUE]",
         "[true, true, true, true, true, true, true, true]"},
        {"and for false", "[n, N, no, No, off, OFF, false, False]",
         "[false, false, false, false, false, false, false, false]"},
        {"other spellings are text", "[yEs, tRUE, t, nULL, none]",
         "['yEs', 'tRUE', 't', 'nULL', 'none']"},
        {"null", "[~, null, Null, NULL, {a: }]", "[null, null, null, null, {a: null}]"},
        {"decimal integers", "[0, -12, +7, 1_000]", "[0, -12, 7, 1000]"},
        {"other bases", "[0644, 0o17, 0x1F, -0x10, 0b101]", "[420, 15, 31, -16, 5]"},
        {"floats", "[1.5, .5, -2., 1e3, 1.5E-1]", "[1.5, 0.5, -2.0, 1000.0, 0.15]"},
        {"what is not octal is a float", "089", "89.0"},
        {"quantities are text", "[100m, 1Gi, 1E, 1.5G]", "['100m', '1Gi', '1E', '1.5G']"},
        {"versions and addresses are text", "[1.2.3, 10.0.0.1, 0x, .]",
         "['1.2.3', '10.0.0.1', '0x', '.']"},
        {"there is no base 60", "1:30", "'1:30'"},
        {"a time is text", "2024-01-31T09:00:00Z", "'2024-01-31T09:00:00Z'"},
        {"quotes make text", "['1', \"yes\", '~', '']", "['1', 'yes', '~', '']"},
        {"so does a block", "|\n  12\n", "'12<0a>'"},
        {"a tag decides", "[!!str 1, !!int '2', !!bool 'yes']", "['1', 2, true]"},
        {"keys are resolved, then made text", "{on: 1, 0x10: 2, 'off': 3}",
         "{16: 2, off: 3, true: 1}"},
        {"of repeated keys, the last counts", "{a: 1, b: 2, a: 3}", "{a: 3, b: 2}"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_text(bench, rows[i].rule, read_data(bench, rows[i].data), rows[i].want);
}

static void test_anchors_and_merges(struct bench *bench)
{
    static const struct row rows[] = {
        {"an alias repeats its anchor", "[&a 1, &b [*a], *b]", "[1, [1], [1]]"},
        {"the latest anchor of a name counts", "[&a 1, *a, &a 2, *a]", "[1, 1, 2, 2]"},
        {"an alias may be a key", "[&a k, {*a : 1}]", "['k', {k: 1}]"},
        {"a merge adds keys", "[&m {a: 1}, {<<: *m, b: 2}]", "[{a: 1}, {a: 1, b: 2}]"},
        {"a map's own keys win", "{<<: {a: 1, b: 1}, a: 2}", "{a: 2, b: 1}"},
        {"of several maps, the earlier wins", "{<<: [{a: 1}, {a: 2, b: 2}]}", "{a: 1, b: 2}"},
        {"a merge is shallow", "{<<: {m: {a: 1}}, m: {b: 2}}", "{m: {b: 2}}"},
        {"a merged map may merge", "{<<: {<<: {a: 1, b: 1}, b: 2}}", "{a: 1, b: 2}"},
        {"in quotes, << is an ordinary key", "{'<<': {a: 1}}", "{<<: {a: 1}}"},
        {"only maps merge", "{<<: 1}", "error: line 2: << merges only maps"},
        {"an alias needs an anchor", "*a", "error: line 2: alias *a has no anchor..."},
        {"an anchor cannot hold itself", "&a [*a]", "error: line 2: alias *a has no anchor..."},
        {"an anchor ends with its document", "&a 1\n---\nkind: X\ndata: *a",
         "error: line 5: alias *a has no anchor..."},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_text(bench, rows[i].rule, read_data(bench, rows[i].data), rows[i].want);
}

/* A chain of anchors, each a list of `copies` of the one before. */
static const char *read_chain(struct bench *bench, const char *first, int links, size_t copies)
{
    struct arena *arena = &bench->arena;
    struct text yaml = {.arena = arena};
    text_format(&yaml, "1\na0: &a0 %s\n", first);
    for (int i = 1; i <= links; i++)
        text_format(&yaml, "a%d: &a%d [%s]\n", i, i,
                    repeated(arena, arena_format(arena, "*a%d, ", i - 1), copies));
    return read_data(bench, text_chars(&yaml));
}

static void test_aliases_are_limited(struct bench *bench)
{
    expect_text(bench, "ten thousand values are fine", read_chain(bench, "x", 4, 10), "1");
    expect_text(bench, "a billion are not", read_chain(bench, "x", 9, 10), "error: ...limit...");
    expect_text(bench, "nor are many copies of a long text",
                read_chain(bench, repeated(&bench->arena, "x", 100000), 1, 1000),
                "error: ...limit...");
    expect_text(bench, "aliases count towards depth", read_chain(bench, "x", 200, 1),
                "error: ...nested...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_scalars),
        TEST(test_anchors_and_merges),
        TEST(test_aliases_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
