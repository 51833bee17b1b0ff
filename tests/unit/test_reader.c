/* Cutting JSON and YAML into objects, whatever the wrapping and encoding. */
#include <unistd.h>
#include <zlib.h>

#include "doc/reader.h"
#include "support/documents.h"

enum {
    WINDOW = 256 * 1024 /* how much the reader takes in at a time */
};

struct row {
    const char *rule, *input, *want;
};

/* The tables write JSON with single quotes, to spare the backslashes. */
static struct str json(struct arena *arena, const char *quoted)
{
    char *chars = arena_copy(arena, quoted, strlen(quoted) + 1);
    for (char *quote = chars; (quote = strchr(quote, '\''));)
        *quote = '"';
    return str_of(chars);
}

static void expect_objects(struct bench *bench, const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_text(bench, rows[i].rule,
                    objects_in(&bench->arena, json(&bench->arena, rows[i].input)), rows[i].want);
}

#define POD_A "{'apiVersion':'v1','kind':'Pod','metadata':{'name':'a'}}"
#define NODE_B "{'apiVersion':'v1','kind':'Node','metadata':{'name':'b'}}"
#define UNTYPED "{'metadata':{'name':'a'}},{'metadata':{'name':'b'}}"
#define FIRST_PAGE "{'kind':'PodList','metadata':{'continue':'x'},'items':[{}]}"
#define BOTH "v1/Pod a, v1/Node b"
#define BOM "\xef\xbb\xbf"

static void test_json_documents(struct bench *bench)
{
    static const struct row rows[] = {
        {"one object", POD_A, "v1/Pod a"},
        {"a List, in kubectl's order",
         "{'apiVersion':'v1','items':[" POD_A "," NODE_B "],'kind':'List','metadata':{}}", BOTH},
        {"a List with its kind first", "{'kind':'List','items':[" POD_A "," NODE_B "]}", BOTH},
        {"white space anywhere",
         "\r\n {\t'kind' : 'List' , 'items' : [ " POD_A " ,\n" NODE_B " ] }\n", BOTH},
        {"a typed list types its items",
         "{'kind':'JobList','apiVersion':'batch/v1','items':[" UNTYPED "]}",
         "batch/v1/Job a, batch/v1/Job b"},
        {"even if its kind comes after them",
         "{'apiVersion':'batch/v1','items':[" UNTYPED "],'kind':'JobList'}",
         "batch/v1/Job a, batch/v1/Job b"},
        {"an item's own type wins",
         "{'kind':'JobList','apiVersion':'batch/v1','items':[" POD_A "]}", "v1/Pod a"},
        {"a List does not lend its apiVersion",
         "{'apiVersion':'v1','kind':'List','items':[{'kind':'Job'}]}", "Job"},
        {"one list's kind does not reach the next",
         "{'kind':'PodList','items':[{}]}{'items':[{}],'kind':'NodeList'}", "Pod, Node"},
        {"a list within a list",
         "{'kind':'List','items':[{'kind':'PodList','items':[" UNTYPED "]}]}", "Pod a, Pod b"},
        {"all pages of a list", FIRST_PAGE "{'kind':'PodList','items':[{}]}", "Pod, Pod"},
        {"an empty list", "{'kind':'List','items':[]}", ""},
        {"null items", "{'kind':'PodList','items':null}", ""},
        {"a bare array", "[" POD_A "," NODE_B "]", BOTH},
        {"JSON Lines", POD_A "\n" NODE_B "\n", BOTH},
        {"objects with nothing between them", POD_A NODE_B, BOTH},
        {"JSON and then YAML", POD_A "\n---\napiVersion: v1\nkind: Node\nmetadata: {name: b}",
         BOTH},
        {"a byte order mark on each of two files", BOM POD_A BOM NODE_B, BOTH},
        {"items do not make a list", "{'kind':'Menu','items':[1,2]}", "Menu"},
        {"not even before the kind", "{'items':[1,2],'kind':'Menu'}", "Menu"},
        {"nor does a kind that ends in List", "{'kind':'AllowList','metadata':{'name':'a'}}",
         "AllowList a"},
        {"brackets and quotes in a string are text",
         "{'kind':'List','items':[{'x':'}]\\'{[\\\\','kind':'Pod'}," NODE_B "]}", "Pod, v1/Node b"},
        {"of two kinds, the last counts", "{'kind':'Pod','kind':'Node'}", "Node"},
    };
    expect_objects(bench, rows, ARRAY_LEN(rows));
}

static void test_yaml_documents(struct bench *bench)
{
    static const struct row rows[] = {
        {"several documents", "kind: Pod\n---\nkind: Node\n...\n---\nkind: Job\n",
         "Pod, Node, Job"},
        {"empty documents are passed over", "---\n# none\n---\nkind: Pod\n---\n", "Pod"},
        {"a List, in kubectl's order",
         "apiVersion: v1\nitems:\n- kind: Pod\n- kind: Node\nkind: List\n", "Pod, Node"},
        {"a typed list types its items", "apiVersion: v1\nkind: PodList\nitems: [{}, {}]",
         "v1/Pod, v1/Pod"},
        {"even if its kind comes after them",
         "apiVersion: v1\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\nkind: PodList",
         "v1/Pod a, v1/Pod b"},
        {"a bare sequence", "- kind: Pod\n- kind: Node\n", "Pod, Node"},
        {"braces with bare keys are YAML", "{kind: Pod, metadata: {name: a}}", "Pod a"},
        {"JSON between separators", "---\n" POD_A "\n---\n" NODE_B, BOTH},
        {"Windows line ends", "kind: Pod\r\n---\r\nkind: Node\r\n", "Pod, Node"},
        {"a byte order mark", BOM "kind: Pod\n", "Pod"},
        {"an indented first line", "\n  kind: Pod\n  metadata: {name: a}\n", "Pod a"},
        {"items do not make a list", "items: [1, 2]\nkind: Menu", "Menu"},
        {"an anchor outlives its item",
         "kind: List\nitems:\n- {kind: Pod, metadata: &m {name: a}}\n- {kind: Job, x: [1, 2, 3]}\n"
         "- {kind: Node, metadata: *m}",
         "Pod a, Job, Node a"},
        {"the items may have an anchor", "kind: List\nitems: &all [{kind: Pod}]\nagain: *all",
         "Pod"},
    };
    expect_objects(bench, rows, ARRAY_LEN(rows));
}

static void test_bad_documents(struct bench *bench)
{
    static const struct row rows[] = {
        {"an object needs a kind", "{'metadata':{'name':'a'}}", "error: object \"a\" has no kind"},
        {"so does an item of a List", "{'kind':'List','items':[{}]}", "error: ...has no kind..."},
        {"an item must be an object", "{'kind':'List','items':[7]}", "error: ...found a number"},
        {"items must be a list", "{'kind':'List','items':{}}",
         "error: List: items: expected a list"},
        {"items need a comma", "[" POD_A "\n" POD_A "]", "error: line 2: invalid JSON..."},
        {"but not after the last", "[" POD_A ",]", "error: line 1: invalid JSON..."},
        {"nor after the last field", "{'kind':'Pod',}", "error: line 1: invalid JSON..."},
        {"a key needs a colon", "{'kind' 'Pod'}", "error: line 1: ...expected a colon"},
        {"brackets must pair up", "[{'kind':'Pod','x':[}]]", "error: line 1: invalid JSON..."},
        {"a bad item is found by its line", "[" POD_A ",\n\n{'kind':nope}]", "error: line 3: ..."},
        {"JSON must be UTF-8", "{'kind':'\xff'}", "error: ...not UTF-8"},
        {"YAML must be too", "kind: \xff", "error: ...not JSON or YAML text..."},
        {"bad YAML is found by its line", "kind: Pod\na: b\nc: d: e",
         "error: line 3: invalid YAML..."},
        {"lines count on from JSON into YAML", POD_A "\n\n---\na: b: c", "error: line 4: ..."},
        {"a table from kubectl", "NAME   READY\nweb    1/1\n", "error: ...add -o json"},
        {"a message from kubectl", "No resources found", "error: ...\"No resources found\""},
        {"a template", "kind: Pod\nspec: {{ .Values.spec }}", "error: line 2: ...template..."},
        {"a YAML List that is cut short", "apiVersion: v1\nitems:\n- kind: Pod\n",
         "error: ...truncated?"},
        {"even if it was appended to a whole one",
         "apiVersion: v1\nitems: []\nkind: List\napiVersion: v1\nitems:\n- kind: Pod\n",
         "error: ...truncated?"},
        {"or to an object", "apiVersion: v1\nkind: Node\napiVersion: v1\nitems:\n- kind: Pod\n",
         "error: ...truncated?"},
        {"a page without the next", FIRST_PAGE, "error: the PodList has a metadata.continue..."},
        {"another list is not its next page", FIRST_PAGE "{'kind':'NodeList','items':[]}",
         "error: the PodList has a metadata.continue..."},
        {"an array is refused at its first bad item", "[" POD_A ",\n7,{nope}]",
         "error: line 2: ...found a number"},
        {"in YAML too", "- 7\n- a: b: c", "error: line 1: ...found a number"},
        {"items come once", "{'kind':'List','items':[],\n'items':[]}",
         "error: line 2: ...second list of items"},
    };
    expect_objects(bench, rows, ARRAY_LEN(rows));
}

static void test_json_values(struct bench *bench)
{
    static const struct row rows[] = {
        {"every type", "[null,true,false,-1,1.5,1e3,'1',[],{}]",
         "[null, true, false, -1, 1.5, 1000.0, '1', [], {}]"},
        {"integers keep 64 bits", "9223372036854775807", "9223372036854775807"},
        {"escapes", "'\\n\\u0000\\/\\u00e9\\ud83d\\ude00'", "'<0a><00>/é😀'"},
        {"of repeated keys, the last counts", "{'a':1,'b':2,'a':3}", "{a: 3, b: 2}"},
        {"even if it is null", "{'a':1,'a':null}", "{a: null}"},
        {"a label may be named managedFields", "{'labels':{'managedFields':'x'}}",
         "{labels: {managedFields: 'x'}}"},
    };
    struct arena *arena = &bench->arena;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *input = arena_format(arena, "{'kind':'X','data':%s}", rows[i].input);
        expect_text(bench, rows[i].rule, data_in(arena, json(arena, input)), rows[i].want);
    }
}

static void test_every_cut_of_json_is_an_error(struct bench *bench)
{
    struct arena *arena = &bench->arena;
    const struct str whole = json(arena, "{'apiVersion':'v1','items':[" POD_A
                                         ",{'kind':'X','s':'\\\\\\''}],'kind':'List','n':12}");
    expect_text(bench, "the whole is read", objects_in(arena, whole), "v1/Pod a, X");
    for (size_t len = 1; len < whole.len; len++)
        expect_text(bench, arena_format(arena, "cut after %zu bytes", len),
                    objects_in(arena, (struct str){whole.at, len}), "error: ...truncated?");
}

static void test_nesting_is_limited(struct bench *bench)
{
    static const struct {
        const char *rule, *before, *after;
        size_t depth;
        const char *want;
    } rows[] = {
        {"deep JSON", "{'kind':'X','data':", "}", DOC_MAX_DEPTH - 1, "X"},
        {"deep YAML", "kind: X\ndata: ", "", DOC_MAX_DEPTH - 1, "X"},
        {"JSON too deep", "{'kind':'X','data':", "}", DOC_MAX_DEPTH + 1, "error: ...nested..."},
        {"YAML too deep", "kind: X\ndata: ", "", DOC_MAX_DEPTH + 1, "error: ...nested..."},
        {"JSON far too deep", "[{'data':", "}]", 100000, "error: ...nested..."},
        {"YAML far too deep", "kind: X\ndata: ", "", 100000, "error: ...nested..."},
    };
    struct arena *arena = &bench->arena;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *input =
            arena_format(arena, "%s%s%s%s", rows[i].before, repeated(arena, "[", rows[i].depth),
                         repeated(arena, "]", rows[i].depth), rows[i].after);
        expect_text(bench, rows[i].rule, objects_in(arena, json(arena, input)), rows[i].want);
    }
}

/* Slides `tail` across the end of the first window, so that each of its bytes is once the last. */
static void expect_at_window_edge(struct bench *bench, const char *head, struct row tail)
{
    enum {
        MARGIN = 8
    };
    struct arena *arena = &bench->arena;
    const size_t most = WINDOW + MARGIN - strlen(head);
    for (size_t pad = most - strlen(tail.input) - 2 * MARGIN; pad <= most; pad++) {
        const char *input = arena_format(arena, "%s%*s%s", head, (int)pad, "", tail.input);
        if (!expect_text(bench, tail.rule, data_in(arena, json(arena, input)), tail.want))
            return;
        arena_reset(arena);
    }
}

static void test_window_edge(struct bench *bench)
{
    expect_at_window_edge(
        bench, "{'kind':'XList','items':[{'data':1,'pad':'",
        (struct row){"JSON items and their escapes straddle the window",
                     "\\\\\\'}\\\\'},{'data':'\\']\\\\\\u00e9é'} , {'data':[2]}]}",
                     "1, '\"]\\éé', [2]"});
    expect_at_window_edge(bench, "{'pad':'",
                          (struct row){"so do a list's own fields, and the next document",
                                       "','n':12345,'items':[{'data':1}],'kind':'XList'}" BOM
                                       "{'kind':'X','data':true}",
                                       "1, true"});
    expect_at_window_edge(bench, "kind: XList\n#",
                          (struct row){"so do YAML items",
                                       "\nitems:\n- data: é😀\n- data: 'a\\tb'\n",
                                       "'é😀', 'a<09>b'"});
}

static void test_input_of_many_windows(struct bench *bench)
{
    enum {
        ITEMS = 30000
    };
    struct arena *arena = &bench->arena;
    struct text items = {.arena = arena}, want = {.arena = arena};
    for (int i = 0; i < ITEMS; i++) {
        text_format(&items, "{'kind':'X','data':%d},\n", i);
        text_format(&want, "%d, ", i);
    }
    text_add(&want, STR("true"));
    const char *large = arena_format(arena, "[%s{'kind':'X','pad':'%*s','data':true}]",
                                     text_chars(&items), 3 * WINDOW, "");
    const char *bad = arena_format(arena, "[%s{nope}]", text_chars(&items));
    expect_text(bench, "items come once each and in order, even one larger than the window",
                data_in(arena, json(arena, large)), text_chars(&want));
    expect_text(bench, "lines are counted across windows", data_in(arena, json(arena, bad)),
                arena_format(arena, "error: line %d: ...", ITEMS + 1));
}

static struct str gzipped(struct arena *arena, struct str plain)
{
    const size_t room = plain.len + 1024;
    char *bytes = arena_alloc(arena, room, 1);
    const int fd = file_holding(STR(""));
    gzFile file = gzdopen(dup(fd), "wb");
    assert_int_equal(gzwrite(file, plain.at, (unsigned)plain.len), plain.len);
    assert_int_equal(gzclose(file), Z_OK);
    const ssize_t len = pread(fd, bytes, room, 0);
    close(fd);
    assert_true(len > 0);
    return (struct str){bytes, (size_t)len};
}

static void test_gzip(struct bench *bench)
{
    struct arena *arena = &bench->arena;
    const struct str pod = gzipped(arena, json(arena, POD_A));
    struct text two = {.arena = arena};
    text_add(&two, pod);
    text_add(&two, gzipped(arena, json(arena, NODE_B)));
    char *damaged = arena_copy(arena, pod.at, pod.len);
    damaged[pod.len - 8] ^= 1; /* the first byte of the checksum */

    expect_text(bench, "JSON", objects_in(arena, pod), "v1/Pod a");
    expect_text(bench, "YAML", objects_in(arena, gzipped(arena, STR("kind: Pod"))), "Pod");
    expect_text(bench, "two files end to end", objects_in(arena, (struct str){two.at, two.len}),
                BOTH);
    expect_text(bench, "a wrong checksum", objects_in(arena, (struct str){damaged, pod.len}),
                "error: the gzip data is damaged");
    static const struct str tails[] = {{"kind: Node", 10}, {"\n", 1}, {"\x1f", 1}, {"\0\0\0", 3}};
    for (size_t i = 0; i < ARRAY_LEN(tails); i++) {
        two.len = pod.len;
        text_add(&two, tails[i]);
        expect_text(bench, "no tail is dropped", objects_in(arena, (struct str){two.at, two.len}),
                    arena_format(arena, "error: the gzip data ends after %zu bytes...", pod.len));
    }
    for (size_t len = 2; len < pod.len; len++)
        expect_text(bench, arena_format(arena, "cut after %zu bytes", len),
                    objects_in(arena, (struct str){pod.at, len}),
                    "error: the gzip data is truncated");
}

static void add_unit(struct text *text, unsigned unit, bool big_endian)
{
    const char bytes[] = {(char)(unit >> 8), (char)unit, (char)(unit >> 8)};
    text_add(text, (struct str){bytes + !big_endian, 2});
}

/* In `ascii`, @ stands for U+1F600, which takes two units. */
static struct str utf16(struct arena *arena, const char *ascii, bool big_endian)
{
    struct text text = {.arena = arena};
    add_unit(&text, 0xfeff, big_endian);
    for (; *ascii; ascii++) {
        if (*ascii == '@')
            add_unit(&text, 0xd83d, big_endian);
        add_unit(&text, *ascii == '@' ? 0xde00 : (unsigned char)*ascii, big_endian);
    }
    return (struct str){text.at, text.len};
}

static void test_utf16(struct bench *bench)
{
    struct arena *arena = &bench->arena;
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        const struct str yaml = utf16(arena, "kind: X\r\ndata: a@", big_endian);
        /* One unit more in one of the two runs, so that pairs are split between reads. */
        const char *pairs = arena_format(arena, "kind: X\ndata: %*s%s", big_endian, "",
                                         repeated(arena, "@", WINDOW / 2));
        expect_text(bench, "YAML", data_in(arena, yaml), "'a😀'");
        expect_text(bench, "JSON",
                    data_in(arena, utf16(arena, "{\"kind\":\"X\",\"data\":\"@\"}", big_endian)),
                    "'😀'");
        expect_text(bench, "within gzip", data_in(arena, gzipped(arena, yaml)), "'a😀'");
        expect_text(bench, "long text", data_in(arena, utf16(arena, pairs, big_endian)),
                    arena_format(arena, "'%s'", repeated(arena, "😀", WINDOW / 2)));
        for (size_t cut = 1; cut <= 3; cut++)
            expect_text(bench, "part of a character",
                        data_in(arena, (struct str){yaml.at, yaml.len - cut}),
                        "error: the UTF-16 text is damaged or truncated");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_json_documents),
        TEST(test_yaml_documents),
        TEST(test_bad_documents),
        TEST(test_json_values),
        TEST(test_every_cut_of_json_is_an_error),
        TEST(test_nesting_is_limited),
        TEST(test_window_edge),
        TEST(test_input_of_many_windows),
        TEST(test_gzip),
        TEST(test_utf16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
