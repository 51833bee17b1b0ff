#include "support/documents.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "doc/reader.h"

static const char *show_value(struct arena *arena, const struct value *value);

static const char *show_chars(struct arena *arena, struct str chars)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < chars.len; i++) {
        if ((unsigned char)chars.at[i] < ' ')
            text_format(&text, "<%02x>", chars.at[i]);
        else
            text_add(&text, (struct str){chars.at + i, 1});
    }
    return text_chars(&text);
}

static const char *show_list(struct arena *arena, const struct value *list)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < list->len; i++) {
        text_separate(&text, ", ");
        text_add(&text, str_of(show_value(arena, &list->items[i])));
    }
    return arena_format(arena, "[%s]", text_chars(&text));
}

/* Each key once, with the value that a decoder would get for it. */
static const char *show_map(struct arena *arena, const struct value *map)
{
    phrase_vec members = {0};
    for (size_t i = 0; i < map->len; i++) {
        const struct str key = member_key(&map->members[i]);
        bool seen = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            seen |= str_equal(key, member_key(&map->members[earlier]));
        if (seen)
            continue;
        const struct value *value = value_get(map, arena_format(arena, "%.*s", STR_ARG(key)));
        PUSH(arena, members,
             arena_format(arena, "%s: %s", show_chars(arena, key), show_value(arena, value)));
    }
    return arena_format(arena, "{%s}", sorted_list(arena, members));
}

static const char *show_value(struct arena *arena, const struct value *value)
{
    if (!value || value->type == VALUE_NULL)
        return "null";
    switch (value->type) {
    case VALUE_BOOL:
        return value->boolean ? "true" : "false";
    case VALUE_INT:
        return arena_format(arena, "%" PRId64, value->integer);
    case VALUE_FLOAT:
        return arena_format(arena, "%.15g%s", value->real,
                            value->real == floor(value->real) ? ".0" : "");
    case VALUE_STRING:
        return arena_format(arena, "'%s'", show_chars(arena, value_str(value)));
    case VALUE_ARRAY:
        return show_list(arena, value);
    default:
        return show_map(arena, value);
    }
}

static bool note_object(void *context, const struct document *document, struct error *err)
{
    const struct str name = value_str(value_get(value_get(document->root, "metadata"), "name"));
    (void)err;
    text_separate(context, ", ");
    text_format(context, "%.*s%s%.*s%s%.*s", STR_ARG(document->api_version),
                document->api_version.len ? "/" : "", STR_ARG(document->kind), name.len ? " " : "",
                STR_ARG(name));
    return true;
}

static bool note_data(void *context, const struct document *document, struct error *err)
{
    struct text *notes = context;
    (void)err;
    text_separate(notes, ", ");
    text_add(notes, str_of(show_value(notes->arena, value_get(document->root, "data"))));
    return true;
}

static const char *read_with(struct arena *arena, struct str input, struct document_sink sink)
{
    struct text notes = {.arena = arena};
    struct error err;
    size_t count;
    const int fd = file_holding(input);
    sink.context = &notes;
    const bool ok = read_documents(fd, sink, &count, &err);
    close(fd);
    return ok ? text_chars(&notes) : arena_format(arena, "error: %s", err.message);
}

const char *objects_in(struct arena *arena, struct str input)
{
    return read_with(arena, input, (struct document_sink){.accept = note_object});
}

const char *data_in(struct arena *arena, struct str input)
{
    return read_with(arena, input, (struct document_sink){.accept = note_data});
}

const char *repeated(struct arena *arena, const char *piece, size_t times)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < times; i++)
        text_add(&text, str_of(piece));
    return text_chars(&text);
}
