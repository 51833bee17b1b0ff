#include "doc/reader.h"

#include "doc/json_stream.h"
#include "doc/yaml_stream.h"

static bool is_blank(int c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* How far ahead the next byte is that is not white space, looking from `ahead`. */
static size_t past_blanks(struct source *source, size_t ahead)
{
    while (ahead < DOC_MAX_ITEM_BYTES && is_blank(source_peek(source, ahead)))
        ahead++;
    return ahead;
}

/* YAML also has braces, but then seldom quotes its keys. */
static bool is_json_at(struct source *source, size_t ahead)
{
    if (source_peek(source, ahead) == '[')
        ahead = past_blanks(source, ahead + 1);
    if (source_peek(source, ahead) != '{')
        return false;
    const int next = source_peek(source, past_blanks(source, ahead + 1));
    return next == '"' || next == '}' || next < 0;
}

static void skip_byte_order_mark(struct source *source)
{
    if (source_peek(source, 0) == 0xef && source_peek(source, 1) == 0xbb &&
        source_peek(source, 2) == 0xbf)
        source->at += 3;
}

/* JSON documents may be followed by YAML ones, as when files are concatenated. */
static bool read_all(struct source *source, struct collector *collector, struct error *err)
{
    struct json_parser *parser = json_parser_new();
    bool ok = true;
    while (ok) {
        skip_byte_order_mark(source);
        const size_t start = past_blanks(source, 0);
        if (source_peek(source, start) < 0)
            break;
        if (!is_json_at(source, start)) {
            ok = yaml_stream_read(source, collector, err);
            break;
        }
        source->at += start;
        ok = json_stream_read(source, parser, collector, err);
    }
    json_parser_free(parser);
    return ok;
}

bool read_documents(int fd, struct document_sink sink, size_t *count, struct error *err)
{
    struct source source;
    struct collector collector = {.sink = sink};
    source_open(&source, fd);
    bool ok = read_all(&source, &collector, err);
    /* A failed read looks like a truncated document to the parsers, but knows the true cause. */
    if (source.failed) {
        *err = source.error;
        ok = false;
    }
    *count = collector.documents;
    arena_free(&collector.arena);
    source_close(&source);
    return ok;
}
