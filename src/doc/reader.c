#include "doc/reader.h"

#include <inttypes.h>
#include <stdio.h>

#include "doc/hints.h"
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

/* The start of the line at `ahead`, up to `most` bytes. It lives until the window moves. */
static struct str peek_line(struct source *source, size_t ahead, size_t most)
{
    size_t len = 0;
    for (int c; len < most && (c = source_peek(source, ahead + len)) > 0 && c != '\r' && c != '\n';)
        len++;
    return (struct str){source->bytes + source->at + ahead, len};
}

/* kubectl cluster-info dump prints each container's log between its lists. A log may hold anything,
 * objects included, and need not end with a line feed. */
#define LOG_START "==== START logs for "

static bool skip_log(struct source *source, struct error *err)
{
    char end[1024];
    const struct str line = peek_line(source, strlen(LOG_START), sizeof end / 2);
    snprintf(end, sizeof end, "==== END logs for %.*s", STR_ARG(line));
    return source_skip_past(source, str_of(end)) ||
           error_set(err, "line %" PRIu64 ": a container's log has no end: is the file truncated?",
                     source_line(source));
}

static bool read_yaml(struct source *source, size_t start, struct collector *collector,
                      struct error *err)
{
    const char *hint = hint_for_start(peek_line(source, start, strlen("NAMESPACE ")));
    if (!hint)
        return yaml_stream_read(source, collector, err);
    source->at += start;
    return error_set(err, "line %" PRIu64 ": %s", source_line(source), hint);
}

/* JSON documents may be followed by YAML ones, as when files are concatenated. */
static bool read_all(struct source *source, struct collector *collector, struct error *err)
{
    struct json_parser *parser = json_parser_new();
    bool ok = true;
    while (ok) {
        source_skip_byte_order_mark(source);
        const size_t start = past_blanks(source, 0);
        if (source_peek(source, start) < 0)
            break;
        const bool is_json = is_json_at(source, start);
        if (!is_json && !str_is(peek_line(source, start, strlen(LOG_START)), LOG_START)) {
            ok = read_yaml(source, start, collector, err);
            break;
        }
        source->at += start;
        ok = is_json ? json_stream_read(source, parser, collector, err) : skip_log(source, err);
    }
    json_parser_free(parser);
    return ok && collector_finish(collector, err);
}

static bool read_fd(int fd, struct collector *collector, struct error *err)
{
    struct source source;
    source_open(&source, fd);
    bool ok = read_all(&source, collector, err);
    /* A failed read looks like a truncated document to the parsers, but knows the true cause. */
    if (source.failed) {
        *err = source.error;
        ok = false;
    }
    arena_free(&collector->arena);
    source_close(&source);
    return ok;
}

bool read_documents(int fd, struct document_sink sink, size_t *count, struct error *err)
{
    struct collector collector = {.sink = sink};
    const bool ok = read_fd(fd, &collector, err);
    *count = collector.documents;
    return ok;
}

struct settings {
    struct arena *arena;
    struct value *root;
};

static bool keep_settings(void *context, const struct document *document, struct error *err)
{
    const struct settings *settings = context;
    if (document->root->type != VALUE_OBJECT)
        return error_set(err, "expected a map, found %s", value_type_name(document->root->type));
    if (settings->root->len)
        return error_set(err, "expected one document, found more");
    *settings->root = value_copy(settings->arena, document->root);
    return true;
}

bool read_settings(int fd, struct arena *arena, struct value *root, struct error *err)
{
    struct settings settings = {arena, root};
    *root = (struct value){.type = VALUE_OBJECT};
    return read_fd(fd, &(struct collector){.sink = {keep_settings, &settings, 1}, .plain = true},
                   err);
}
