#include "doc/yaml_stream.h"

#include <yaml.h>

#include "base/interner.h"
#include "doc/hints.h"
#include "doc/yaml_scalar.h"

enum {
    MAX_ANCHORED_BYTES = 4 * DOC_MAX_ITEM_BYTES,
    BYTES_PER_ANCHOR = 256, /* its share of two tables that grow by doubling */
    MAX_DIRECTIVE_BYTES = 4096,
    MAX_LIST_FIELDS = 10000,
};

struct anchor {
    struct value value;
    struct extent extent;
};

typedef VEC(struct member) member_vec;

struct yaml_stream {
    yaml_parser_t parser;
    yaml_event_t event;
    struct source *source;
    struct collector *collector;
    struct error *err;
    uint32_t first_line;
    size_t fed;          /* bytes that libyaml has taken */
    size_t event_fed;    /* and had taken when it began on the current event */
    bool is_list;        /* the document's items have gone to the collector */
    size_t bytes;        /* of the object being built */
    size_t alias_values; /* likewise */
    size_t alias_bytes;  /* likewise */
    size_t anchored;     /* bytes that this document's anchors hold */
    struct arena tree;
    struct arena anchor_arena; /* an anchor outlives its item */
    struct interner anchor_names;
    VEC(struct anchor) anchors;
};

/* libyaml holds a whole scalar before it gives an event, so the limit is also kept here. */
static bool is_overfed(const struct yaml_stream *stream)
{
    return stream->fed - stream->event_fed > DOC_MAX_ITEM_BYTES;
}

/* libyaml compares each %TAG directive with all before it, and copies one into each tag. */
static bool has_long_directives(const yaml_parser_t *parser)
{
    size_t bytes = 0;
    for (const yaml_tag_directive_t *each = parser->tag_directives.start;
         each != parser->tag_directives.top; each++)
        bytes += strlen((const char *)each->handle) + strlen((const char *)each->prefix);
    return bytes > MAX_DIRECTIVE_BYTES;
}

static int read_source(void *context, unsigned char *into, size_t room, size_t *got)
{
    struct yaml_stream *stream = context;
    struct source *source = stream->source;
    if (source->at == source->len)
        source_refill(source);
    *got = MIN(room, source->len - source->at);
    memcpy(into, source->bytes + source->at, *got);
    source->at += *got;
    stream->fed += *got;
    return !source->failed && !is_overfed(stream) && !has_long_directives(&stream->parser);
}

static uint32_t line_of(const struct yaml_stream *stream, yaml_mark_t mark)
{
    return stream->first_line + (uint32_t)mark.line;
}

static bool fail(const struct yaml_stream *stream, const char *why)
{
    return error_set(stream->err, "line %u: %s", line_of(stream, stream->event.start_mark), why);
}

static bool fail_to_decode(const struct yaml_stream *stream)
{
    const yaml_parser_t *parser = &stream->parser;
    if (is_overfed(stream))
        return error_set(stream->err, "line %u: " DOC_TOO_LARGE, line_of(stream, parser->mark));
    if (has_long_directives(parser))
        return error_set(stream->err,
                         "line %u: the %%TAG directives are longer than the limit of 4 KiB",
                         line_of(stream, parser->mark));
    const uint64_t line = source_line_before(stream->source, stream->fed - parser->problem_offset);
    return error_set(stream->err, "line %u: not JSON or YAML text in UTF-8 or UTF-16: %s",
                     line ? (uint32_t)line : line_of(stream, parser->mark), parser->problem);
}

static bool fail_to_parse(const struct yaml_stream *stream)
{
    const yaml_parser_t *parser = &stream->parser;
    const uint32_t line = line_of(stream, parser->problem_mark);
    const char *hint = hint_for_line(source_line_text(stream->source, line));
    /* A stray line is noticed only on the next one. */
    if (!hint && parser->context && parser->error == YAML_SCANNER_ERROR)
        hint =
            hint_for_line(source_line_text(stream->source, line_of(stream, parser->context_mark)));
    return error_set(stream->err, "line %u: invalid YAML: %s%s%s%s%s", line,
                     parser->problem ? parser->problem : "out of memory",
                     parser->context ? " " : "", parser->context ? parser->context : "",
                     hint ? "; " : "", hint ? hint : "");
}

static bool advance(struct yaml_stream *stream)
{
    yaml_event_delete(&stream->event);
    stream->event_fed = stream->fed;
    if (yaml_parser_parse(&stream->parser, &stream->event))
        return true;
    return stream->parser.error == YAML_READER_ERROR ? fail_to_decode(stream)
                                                     : fail_to_parse(stream);
}

static bool charge(struct yaml_stream *stream, size_t bytes)
{
    stream->bytes += bytes;
    return stream->bytes <= DOC_MAX_ITEM_BYTES || fail(stream, DOC_TOO_LARGE);
}

static bool define_anchor(struct yaml_stream *stream, const char *name, const struct value *value)
{
    struct anchor anchor = {.extent = value_extent(value)};
    uint32_t id;
    stream->anchored += anchor.extent.bytes + strlen(name) + BYTES_PER_ANCHOR;
    if (stream->anchored > MAX_ANCHORED_BYTES)
        return fail(stream, "the anchors of one document hold more than the limit of 256 MiB");
    anchor.value = value_copy(&stream->anchor_arena, value);
    if (intern_new(&stream->anchor_names, name, strlen(name), &id))
        PUSH(&stream->anchor_arena, stream->anchors, anchor);
    stream->anchors.at[id] = anchor;
    return true;
}

static bool build_alias(struct yaml_stream *stream, size_t depth, struct value *value)
{
    const struct str name = str_of((const char *)stream->event.data.alias.anchor);
    const uint32_t id = interner_find(&stream->anchor_names, name.at, name.len);
    if (id == NONE)
        return fail(stream, arena_format(&stream->tree, "alias *%.*s has no anchor before it",
                                         STR_BRIEF(name)));
    const struct anchor *anchor = &stream->anchors.at[id];
    stream->alias_values += anchor->extent.values;
    if (stream->alias_values > YAML_MAX_ALIAS_VALUES)
        return fail(stream, "aliases expand to more than the limit of 1,000,000 values");
    stream->alias_bytes += anchor->extent.bytes;
    if (stream->alias_bytes > DOC_MAX_ITEM_BYTES)
        return fail(stream, "aliases expand to more than the limit of 64 MiB");
    if (depth + anchor->extent.depth > DOC_MAX_DEPTH)
        return fail(stream, DOC_TOO_DEEP);
    *value = anchor->value;
    return charge(stream, anchor->extent.bytes);
}

static bool build_scalar(struct yaml_stream *stream, struct value *value)
{
    const size_t len = stream->event.data.scalar.length;
    const char *tag = (const char *)stream->event.data.scalar.tag;
    const struct str text = {arena_copy(&stream->tree, stream->event.data.scalar.value, len), len};
    const bool typed = tag ? str_among(str_of(tag), YAML_INT_TAG
                                       " " YAML_FLOAT_TAG " " YAML_BOOL_TAG " " YAML_NULL_TAG)
                           : stream->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    *value = typed ? yaml_scalar_resolve(text)
                   : (struct value){.type = VALUE_STRING, .len = len, .chars = text.at};
    return charge(stream, len);
}

static bool build(struct yaml_stream *stream, size_t depth, struct value *value);

static bool build_sequence(struct yaml_stream *stream, size_t depth, struct value *value)
{
    VEC(struct value) items = {0};
    while (advance(stream)) {
        struct value item;
        if (stream->event.type == YAML_SEQUENCE_END_EVENT) {
            *value = (struct value){.type = VALUE_ARRAY, .len = items.len, .items = items.at};
            return true;
        }
        if (!build(stream, depth + 1, &item))
            return false;
        PUSH(&stream->tree, items, item);
    }
    return false;
}

static bool stream_items(struct yaml_stream *stream)
{
    const struct arena_point mark = arena_mark(&stream->tree);
    stream->is_list = true;
    while (advance(stream)) {
        struct value item;
        stream->bytes = 0;
        /* Items that wait for the list's kind are all held at once, so they share one budget. */
        if (!stream->collector->waiting.len)
            stream->alias_values = stream->alias_bytes = 0;
        if (stream->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!build(stream, 1, &item) || !collector_add_item(stream->collector, &item, stream->err))
            return false;
        arena_rewind(&stream->tree, mark);
    }
    return false;
}

/* A cut spoils the last item, and it is the cut that the user must hear of. */
static bool stream_list(struct yaml_stream *stream, const struct value *head)
{
    const yaml_parser_t *parser = &stream->parser;
    const bool is_block = stream->event.data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE;
    const size_t head_bytes = stream->bytes;
    if (head->len > MAX_LIST_FIELDS)
        return fail(stream, "the list has more than the limit of 10,000 fields");
    if (stream_items(stream))
        return charge(stream, head_bytes);
    /* At its end, libyaml has only a NUL of its own unread, or else part of a character. */
    const bool at_end = parser->eof && (parser->unread <= 1 || parser->error == YAML_READER_ERROR);
    if (is_block && at_end && list_awaits_kind(head))
        error_set(stream->err, "line %u: " LIST_TRUNCATED, (uint32_t)source_line(stream->source));
    return false;
}

static bool build_key(struct yaml_stream *stream, size_t depth, struct str *text)
{
    struct value key;
    if (!build(stream, depth, &key))
        return false;
    if (key.type == VALUE_STRING)
        *text = value_str(&key);
    else if (key.type == VALUE_BOOL)
        *text = key.boolean ? STR("true") : STR("false");
    else if (key.type == VALUE_INT)
        *text = str_of(arena_format(&stream->tree, "%lld", (long long)key.integer));
    else if (key.type == VALUE_FLOAT)
        *text = str_of(arena_format(&stream->tree, "%g", key.real));
    else
        return fail(stream, "a key must be text; is this a template that has not been rendered?");
    return true;
}

/* Of the maps that `<<` lists, the earlier wins, so they are appended in reverse. */
static bool merge(struct yaml_stream *stream, const struct value *from, member_vec *merged)
{
    const bool several = from->type == VALUE_ARRAY;
    for (size_t i = several ? from->len : 1; i-- > 0;) {
        const struct value *map = several ? &from->items[i] : from;
        if (map->type != VALUE_OBJECT)
            return fail(stream, "<< merges only maps");
        for (size_t m = 0; m < map->len; m++)
            PUSH(&stream->tree, *merged, map->members[m]);
    }
    return true;
}

static struct value map_of(const member_vec *members)
{
    return (struct value){.type = VALUE_OBJECT, .len = members->len, .members = members->at};
}

static bool build_member(struct yaml_stream *stream, size_t depth, member_vec *own,
                         member_vec *merged)
{
    const struct value head = map_of(own);
    const bool plain_key = stream->event.type == YAML_SCALAR_EVENT &&
                           stream->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    struct str key = {0};
    struct value value;
    if (!build_key(stream, depth + 1, &key) || !advance(stream))
        return false;
    /* Items with an anchor are kept whole, since an alias may ask for them. */
    if (depth == 0 && str_is(key, "items") && stream->event.type == YAML_SEQUENCE_START_EVENT &&
        !stream->event.data.sequence_start.anchor && collector_begin_list(stream->collector, &head))
        return stream_list(stream, &head);
    if (!build(stream, depth + 1, &value))
        return false;
    if (plain_key && str_is(key, "<<"))
        return merge(stream, &value, merged);
    PUSH(&stream->tree, *own, (struct member){key.at, key.len, value});
    return true;
}

/* Files that are joined without "---" make one map, in which the last object hides the others.
 * Lists hide nothing, since their items are taken as they come. */
static bool check_one_object(const struct yaml_stream *stream, const member_vec *members)
{
    size_t kinds = 0, lists = 0, metadatas = 0;
    uint32_t line = 0;
    EACH (member, *members) {
        metadatas += str_is(member_key(member), "metadata");
        if (!str_is(member_key(member), "kind"))
            continue;
        lists += str_is(value_str(&member->value), "List");
        if (++kinds == 2)
            line = member->value.line;
    }
    return kinds < 2 || metadatas < 2 || (stream->is_list && lists == kinds) ||
           error_set(stream->err, "line %u: a second object in one document: put --- between them",
                     line);
}

static bool build_mapping(struct yaml_stream *stream, size_t depth, struct value *value)
{
    member_vec own = {0}, merged = {0};
    while (advance(stream)) {
        if (stream->event.type != YAML_MAPPING_END_EVENT) {
            if (!build_member(stream, depth, &own, &merged))
                return false;
            continue;
        }
        for (size_t i = 0; merged.len && i < own.len; i++)
            PUSH(&stream->tree, merged, own.at[i]);
        *value = map_of(merged.len ? &merged : &own);
        return depth > 0 || check_one_object(stream, &own);
    }
    return false;
}

static const char *anchor_name(struct yaml_stream *stream)
{
    const yaml_event_t *event = &stream->event;
    const yaml_char_t *name = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        name = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        name = event->data.sequence_start.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        name = event->data.mapping_start.anchor;
    return name ? arena_format(&stream->tree, "%s", (const char *)name) : NULL;
}

/* Builds the value that the current event starts. */
static bool build(struct yaml_stream *stream, size_t depth, struct value *value)
{
    const uint32_t line = line_of(stream, stream->event.start_mark);
    const char *anchor = anchor_name(stream);
    bool ok;
    *value = (struct value){0};
    if (depth > DOC_MAX_DEPTH)
        return fail(stream, DOC_TOO_DEEP);
    if (stream->event.type == YAML_ALIAS_EVENT)
        ok = build_alias(stream, depth, value);
    else if (stream->event.type == YAML_SEQUENCE_START_EVENT)
        ok = build_sequence(stream, depth, value);
    else if (stream->event.type == YAML_MAPPING_START_EVENT)
        ok = build_mapping(stream, depth, value);
    else
        ok = build_scalar(stream, value);
    value->line = line;
    return ok && charge(stream, sizeof *value) && (!anchor || define_anchor(stream, anchor, value));
}

static bool read_document(struct yaml_stream *stream)
{
    struct value root;
    arena_reset(&stream->tree);
    arena_reset(&stream->anchor_arena);
    stream->anchor_names = (struct interner){.arena = &stream->anchor_arena};
    stream->anchors.len = stream->anchors.cap = 0;
    stream->bytes = stream->alias_values = stream->alias_bytes = stream->anchored = 0;
    stream->is_list = false;
    if (!advance(stream))
        return false;
    if (stream->event.type == YAML_SEQUENCE_START_EVENT)
        return collector_begin_list(stream->collector, NULL) && stream_items(stream) &&
               collector_end_list(stream->collector, NULL, stream->err);
    if (!build(stream, 0, &root))
        return false;
    if ((stream->is_list || value_get(&root, "items")) && list_awaits_kind(&root))
        return fail(stream, LIST_TRUNCATED);
    return stream->is_list ? collector_end_list(stream->collector, &root, stream->err)
                           : collector_add_document(stream->collector, &root, stream->err);
}

bool yaml_stream_read(struct source *source, struct collector *collector, struct error *err)
{
    struct yaml_stream stream = {.source = source,
                                 .collector = collector,
                                 .err = err,
                                 .first_line = (uint32_t)source_line(source)};
    if (!yaml_parser_initialize(&stream.parser))
        return error_set(err, "out of memory");
    yaml_parser_set_input(&stream.parser, read_source, &stream);
    bool ok = true;
    while (ok && stream.event.type != YAML_STREAM_END_EVENT)
        ok = advance(&stream) &&
             (stream.event.type != YAML_DOCUMENT_START_EVENT || read_document(&stream));
    yaml_event_delete(&stream.event);
    yaml_parser_delete(&stream.parser);
    arena_free(&stream.tree);
    arena_free(&stream.anchor_arena);
    return ok;
}
