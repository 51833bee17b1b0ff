#include "doc/json_stream.h"

#include <inttypes.h>

struct json_stream {
    struct source *source;
    struct json_parser *parser;
    struct collector *collector;
    struct error *err;
    struct text head; /* the top-level object so far, without its items and closing brace */
};

static bool fail(const struct json_stream *stream, const char *why)
{
    return error_set(stream->err, "line %" PRIu64 ": %s", source_line(stream->source), why);
}

static bool fail_at(const struct json_stream *stream, int found, const char *why)
{
    return fail(stream, found < 0 ? "the JSON ends early: is the file truncated?" : why);
}

static int next_token(struct source *source)
{
    for (;; source->at++) {
        const int c = source_peek(source, 0);
        if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
            return c;
    }
}

struct scanner {
    size_t len; /* scanned so far */
    size_t depth;
    bool in_string;
};

/* Scans on through `bytes[..available)`, which a NUL follows. True once the value is complete. */
static bool scan(struct scanner *scanner, const char *bytes, size_t available)
{
    static const bool ends_run[2][256] = {
        {[0] = true, ['"'] = true, ['{'] = true, ['}'] = true, ['['] = true, [']'] = true},
        {[0] = true, ['"'] = true, ['\\'] = true},
    };
    size_t i = scanner->len, depth = scanner->depth;
    bool in_string = scanner->in_string, complete = false;
    while (i < available && !complete) {
        while (!ends_run[in_string][(unsigned char)bytes[i]])
            i++;
        if (i == available)
            break;
        const char c = bytes[i++];
        if (c == '\\')
            i++;
        else if (c == '"')
            in_string = !in_string;
        else if (c == '{' || c == '[')
            depth++;
        else if (c)
            depth--;
        complete = depth == 0 && !in_string;
    }
    *scanner = (struct scanner){i, depth, in_string};
    return complete;
}

/* Finds the end of the value that `source` is at. The text lives until the window moves. */
static bool measure_value(const struct json_stream *stream, struct str *text)
{
    struct source *source = stream->source;
    struct scanner scanner = {0};
    int c = next_token(source);
    if (c == '"' || c == '{' || c == '[') {
        while (!scan(&scanner, source->bytes + source->at, source->len - source->at) &&
               scanner.len <= DOC_MAX_ITEM_BYTES)
            if (!source_refill(source))
                return fail_at(stream, -1, NULL);
    } else {
        while (c > 0 && !strchr(",]} \t\r\n", c) && scanner.len <= DOC_MAX_ITEM_BYTES)
            c = source_peek(source, ++scanner.len);
        if (!scanner.len)
            return fail_at(stream, c, "invalid JSON: expected a value");
    }
    if (scanner.len > DOC_MAX_ITEM_BYTES)
        return fail(stream, "one object is larger than the limit of 64 MiB");
    *text = (struct str){source->bytes + source->at, scanner.len};
    return true;
}

static bool parse(const struct json_stream *stream, struct str text, const char *where,
                  struct value *value)
{
    const char *fault = json_parse(stream->parser, text.at, text.len, value);
    return !fault ||
           error_set(stream->err, "line %" PRIu64 ": invalid JSON in the object that %s here: %s",
                     source_line(stream->source), where, fault);
}

/* After an element: takes the comma, or the bracket and sets `*ended`. */
static bool take_separator(const struct json_stream *stream, char closer, bool *ended)
{
    const int c = next_token(stream->source);
    if (c != ',' && c != closer)
        return fail_at(stream, c, "invalid JSON: expected a comma or a closing bracket");
    stream->source->at++;
    *ended = c == closer;
    return true;
}

/* Takes an opening bracket. If the closing one follows, takes that too and returns true. */
static bool take_opener(struct source *source, char closer)
{
    source->at++;
    const bool empty = next_token(source) == closer;
    source->at += empty;
    return empty;
}

static bool read_items(const struct json_stream *stream)
{
    for (bool ended = take_opener(stream->source, ']'); !ended;) {
        struct str text = {0};
        struct value item;
        if (!measure_value(stream, &text) || !parse(stream, text, "starts", &item))
            return false;
        if (!collector_add_item(stream->collector, &item, stream->err))
            return false;
        stream->source->at += text.len;
        if (!take_separator(stream, ']', &ended))
            return false;
    }
    return true;
}

static bool parse_head(struct json_stream *stream, struct value *head)
{
    const size_t len = stream->head.len;
    text_format(&stream->head, "}%*s", JSON_PADDING, "");
    stream->head.len = len;
    return parse(stream, (struct str){stream->head.at, len + 1}, "ends", head);
}

static bool copy_value(struct json_stream *stream)
{
    struct str text = {0};
    if (!measure_value(stream, &text))
        return false;
    if (stream->head.len + text.len > DOC_MAX_ITEM_BYTES)
        return fail(stream, "one object is larger than the limit of 64 MiB");
    text_add(&stream->head, text);
    stream->source->at += text.len;
    return true;
}

static bool read_member(struct json_stream *stream, bool *is_list)
{
    const size_t start = stream->head.len;
    if (start > 1)
        text_add(&stream->head, STR(","));
    const size_t key_at = stream->head.len;
    if (!copy_value(stream))
        return false;
    const bool items = strcmp(stream->head.at + key_at, "\"items\"") == 0;
    const int colon = next_token(stream->source);
    if (colon != ':')
        return fail_at(stream, colon, "invalid JSON: expected a colon");
    stream->source->at++;
    text_add(&stream->head, STR(":"));
    if (!items || next_token(stream->source) != '[')
        return copy_value(stream);

    struct value head;
    text_add(&stream->head, STR("null"));
    if (!parse_head(stream, &head))
        return false;
    if (collector_begin_list(stream->collector, &head)) {
        *is_list = true;
        return read_items(stream);
    }
    stream->head.len -= strlen("null");
    return copy_value(stream);
}

static bool read_object(struct json_stream *stream)
{
    bool is_list = false;
    struct value head;
    text_add(&stream->head, STR("{"));
    for (bool ended = take_opener(stream->source, '}'); !ended;)
        if (!read_member(stream, &is_list) || !take_separator(stream, '}', &ended))
            return false;
    if (!parse_head(stream, &head))
        return false;
    return is_list ? collector_end_list(stream->collector, &head, stream->err)
                   : collector_add_document(stream->collector, &head, stream->err);
}

bool json_stream_read(struct source *source, struct json_parser *parser,
                      struct collector *collector, struct error *err)
{
    struct arena arena = {0};
    struct json_stream stream = {source, parser, collector, err, {.arena = &arena}};
    const bool ok = source_peek(source, 0) == '{'
                        ? read_object(&stream)
                        : collector_begin_list(collector, NULL) && read_items(&stream) &&
                              collector_end_list(collector, NULL, err);
    arena_free(&arena);
    return ok;
}
