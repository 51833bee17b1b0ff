/* What is written as JSON and as YAML reads back the same. */
#include <stdlib.h>

#include "doc/writer.h"
#include "support/documents.h"

typedef void data_writer(struct writer *writer, const void *data);

static const char *written(struct arena *arena, enum writer_format format, data_writer *write,
                           const void *data)
{
    char *bytes = NULL;
    size_t len = 0;
    struct writer writer = {.out = open_memstream(&bytes, &len), .format = format};
    assert_non_null(writer.out);
    write_map(&writer, NULL);
    write_string(&writer, "kind", "X");
    write(&writer, data);
    write_end(&writer);
    assert_int_equal(fclose(writer.out), 0);
    const char *copy = arena_copy(arena, bytes, len + 1);
    free(bytes);
    return copy;
}

static void expect_read_back(struct bench *bench, const char *rule, data_writer *write,
                             const void *data, const char *want)
{
    struct arena *arena = &bench->arena;
    expect_text(bench, arena_format(arena, "%s, in JSON", rule),
                data_in(arena, str_of(written(arena, WRITE_JSON, write, data))), want);
    expect_text(bench, arena_format(arena, "%s, in YAML", rule),
                data_in(arena, str_of(written(arena, WRITE_YAML, write, data))), want);
}

/* In the script, { opens a map, < a row and [ a list; ) closes one; a digit is that number. A map's
 * keys are a, b, c and so on. */
static const char *write_shape(struct writer *writer, const char *key, const char *script)
{
    const char opener = *script++;
    if (is_digit(opener)) {
        write_int(writer, key, opener - '0');
        return script;
    }
    if (opener == '[')
        write_list(writer, key);
    else if (opener == '<')
        write_row(writer, key);
    else
        write_map(writer, key);
    for (char name[] = "a"; *script != ')'; name[0]++)
        script = write_shape(writer, opener == '[' ? NULL : name, script);
    write_end(writer);
    return script + 1;
}

static void write_script(struct writer *writer, const void *script)
{
    write_shape(writer, "data", script);
}

static void test_shapes(struct bench *bench)
{
    static const struct {
        const char *rule, *script, *want;
    } rows[] = {
        {"maps in maps", "{1{2{3))4)", "{a: 1, b: {a: 2, b: {a: 3}}, c: 4}"},
        {"maps in a list", "[{12){3))", "[{a: 1, b: 2}, {a: 3}]"},
        {"lists in a list", "[[12)[[3)4)5)", "[[1, 2], [[3], 4], 5]"},
        {"a list that starts a list's map", "[{[12)3))", "[{a: [1, 2], b: 3}]"},
        {"rows in a list", "[<12)<3))", "[{a: 1, b: 2}, {a: 3}]"},
        {"containers in a row", "<[1{2)){)3)", "{a: [1, {a: 2}], b: {}, c: 3}"},
        {"empty containers in a map", "{{)[)<))", "{a: {}, b: [], c: {}}"},
        {"empty containers in a list", "[{)[)<))", "[{}, [], {}]"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_read_back(bench, rows[i].rule, write_script, rows[i].script, rows[i].want);
}

static void write_everywhere(struct writer *writer, const void *chars)
{
    write_list(writer, "data");
    write_string(writer, NULL, chars);
    write_map(writer, NULL);
    write_string(writer, chars, chars);
    write_end(writer);
    write_row(writer, NULL);
    write_string(writer, chars, chars);
    write_end(writer);
    write_end(writer);
}

static void expect_anywhere(struct bench *bench, const char *rule, const char *chars,
                            const char *want)
{
    expect_read_back(bench, rule, write_everywhere, chars,
                     arena_format(&bench->arena, "['%s', {%s: '%s'}, {%s: '%s'}]", want, want, want,
                                  want, want));
}

static void test_strings_stay_strings(struct bench *bench)
{
    static const char *const strings[] = {
        "shop/web-0", "",   "true", "no",    "Y",    "null", "~",    "12",  "1e3", "0x1F",
        ".5",         "-",  "- a",  "---",   "a: b", "a #b", "a, b", "[a]", "{a}", "*a",
        "&a",         "!a", "|",    " lead", "end ", "\"",   "'",    "\\n", "é😀",
    };
    for (size_t i = 0; i < ARRAY_LEN(strings); i++)
        expect_anywhere(bench, strings[i], strings[i], strings[i]);
}

static void test_control_characters(struct bench *bench)
{
    static const struct {
        const char *rule, *chars, *want;
    } rows[] = {
        {"a tab and a return", "a\t\rb", "a<09><0d>b"},
        {"a line feed", "a\nb", "a<0a>b"},
        {"a terminal's escape", "\x1b[2J", "<1b>[2J"},
        {"delete", "\x7f", "\x7f"},
        {"an 8-bit control", "\xc2\x9b", "\xc2\x9b"},
        {"YAML's other line breaks", "\xc2\x85\xe2\x80\xa8", "\xc2\x85\xe2\x80\xa8"},
        {"a byte order mark", "\xef\xbb\xbf", "\xef\xbb\xbf"},
        {"a stray byte is replaced", "\xff", "\ufffd"},
        {"so is an overlong form", "\xc0\xaf", "\ufffd\ufffd"},
        {"so is a surrogate", "\xed\xa0\x80", "\ufffd\ufffd\ufffd"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *chars = rows[i].chars;
        expect_anywhere(bench, rows[i].rule, chars, rows[i].want);
        expect_true(
            bench, arena_format(&bench->arena, "%s, and is not written raw", rows[i].rule),
            !strstr(written(&bench->arena, WRITE_JSON, write_everywhere, chars), chars) &&
                !strstr(written(&bench->arena, WRITE_YAML, write_everywhere, chars), chars));
    }
}

static void write_numbers(struct writer *writer, const void *unused)
{
    static const double decimals[] = {0, 100, -2.5, 0.1 + 0.2, 0.0000125, 1e-12, 1e15};
    (void)unused;
    write_list(writer, "data");
    write_bool(writer, NULL, true);
    write_bool(writer, NULL, false);
    write_int(writer, NULL, -INT64_MAX);
    for (size_t i = 0; i < ARRAY_LEN(decimals); i++)
        write_decimal(writer, NULL, decimals[i]);
    write_end(writer);
}

static void test_numbers(struct bench *bench)
{
    expect_read_back(bench, "numbers keep their value to nine decimals", write_numbers, NULL,
                     "[true, false, -9223372036854775807, 0, 100, -2.5, 0.3, 1.25e-05, 0, "
                     "1000000000000000]");
    expect_text(bench, "a small number has no exponent",
                written(&bench->arena, WRITE_YAML, write_numbers, NULL), "...- 0.0000125\n...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_shapes),
        TEST(test_strings_stay_strings),
        TEST(test_control_characters),
        TEST(test_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
