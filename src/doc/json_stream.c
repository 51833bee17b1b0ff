#include "doc/json_stream.h"

#include <inttypes.h>

#include "doc/json_cut.h"
#include "doc/json_items.h"

struct json_stream {
    struct source *source;
    struct json_parser *parser;
    struct collector *collector;
    struct error *err;
    struct text head; /* the top-level object so far, without its items and closing brace */
    bool has_items;
};

static bool parse_head(struct json_stream *stream, struct value *head)
{
    const size_t len = stream->head.len;
    text_format(&stream->head, "}%*s", JSON_PADDING, "");
    stream->head.len = len;
    const char *fault = json_parse(stream->parser, stream->head.at, len + 1, head);
    return !fault ||
           error_set(stream->err, "line %" PRIu64 ": invalid JSON in the object that ends here: %s",
                     source_line(stream->source), fault);
}

static bool copy_value(struct json_stream *stream)
{
    struct str text = {0};
    if (!json_measure_value(stream->source, &text, stream->err))
        return false;
    if (stream->head.len + text.len > DOC_MAX_ITEM_BYTES)
        return json_fail_for_size(stream->source, stream->err);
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
    if (json_next_token(stream->source) != ':')
        return json_fail(stream->source, "invalid JSON: expected a colon", stream->err);
    stream->source->at++;
    text_add(&stream->head, STR(":"));
    if (!items || json_next_token(stream->source) != '[')
        return copy_value(stream);

    if (stream->has_items)
        return json_fail(stream->source, "the object has a second list of items", stream->err);
    stream->has_items = true;

    struct value head;
    text_add(&stream->head, STR("null"));
    if (!parse_head(stream, &head))
        return false;
    if (collector_begin_list(stream->collector, &head)) {
        *is_list = true;
        return json_items_read(stream->source, stream->collector, stream->err);
    }
    stream->head.len -= strlen("null");
    return copy_value(stream);
}

static bool read_object(struct json_stream *stream)
{
    bool is_list = false;
    struct value head;
    text_add(&stream->head, STR("{"));
    for (bool ended = json_take_opener(stream->source, '}'); !ended;)
        if (!read_member(stream, &is_list) ||
            !json_take_separator(stream->source, '}', &ended, stream->err))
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
    struct json_stream stream = {source, parser, collector, err, {.arena = &arena}, false};
    const bool ok = source_peek(source, 0) == '{' ? read_object(&stream)
                                                  : collector_begin_list(collector, NULL) &&
                                                        json_items_read(source, collector, err) &&
                                                        collector_end_list(collector, NULL, err);
    arena_free(&arena);
    return ok;
}
