#include "model/decode/decoder.h"

#include <math.h>

#include "base/timestamp.h"

const char *decoder_subject(const struct decoder *d)
{
    if (d->key.name == SYM_EMPTY)
        return arena_format(d->scratch, "%.*s", STR_BRIEF(d->document->kind));
    return arena_format(d->scratch, "%.*s %s", STR_BRIEF(d->document->kind),
                        key_format(d->scratch, d->cluster, d->key));
}

static const char *path_to(const struct decoder *d, const struct value *at)
{
    struct text path = {.arena = d->scratch};
    value_path(d->document->root, at, &path);
    return text_chars(&path);
}

void decode_fail(struct decoder *d, const struct value *at, const char *format, ...)
{
    if (d->failed)
        return;
    d->failed = true;
    struct text cause = {.arena = d->scratch};
    va_list args;
    va_start(args, format);
    text_vformat(&cause, format, args);
    va_end(args);

    const char *path = path_to(d, at);
    error_set(d->err, "%s", text_chars(&cause));
    if (path[0])
        error_prefix(d->err, "%s", path);
    error_prefix(d->err, "%s", decoder_subject(d));
    if (at && at->line)
        error_prefix(d->err, "line %u", at->line);
}

void decode_warn(struct decoder *d, const struct value *at, const char *what)
{
    cluster_warn(d->cluster, decoder_subject(d), "%s %s", path_to(d, at), what);
}

void decode_expect_only(struct decoder *d, const struct value *map, const char *known)
{
    /* Finding a path takes a search, so an object full of strange fields reports only a few. */
    enum {
        MOST_WARNINGS = 10
    };
    size_t warnings = 0;
    for (size_t i = 0; map && i < map->len && warnings < MOST_WARNINGS; i++) {
        const struct member *member = &map->members[i];
        if (member->value.type != VALUE_NULL && !str_among(member_key(member), known)) {
            decode_warn(d, &member->value, "is not understood, and is ignored");
            warnings++;
        }
    }
}

void decode_require(struct decoder *d, const struct value *parent, const char *key)
{
    if (parent && !value_get(parent, key))
        decode_fail(d, parent, "%s is missing", key);
}

static const struct value *expect(struct decoder *d, const struct value *value,
                                  enum value_type type)
{
    if (!value || value->type == VALUE_NULL)
        return NULL;
    if (value->type == type)
        return value;
    decode_fail(d, value, "expected %s, found %s%s", value_type_name(type),
                value_type_name(value->type),
                type == VALUE_STRING && value->type < VALUE_STRING ? ": put it in quotes" : "");
    return NULL;
}

const struct value *get_map(struct decoder *d, const struct value *parent, const char *key)
{
    return expect(d, value_get(parent, key), VALUE_OBJECT);
}

member_list get_members(struct decoder *d, const struct value *parent, const char *key)
{
    enum {
        MOST_MEMBERS = 10000
    };
    const struct value *map = get_map(d, parent, key);
    if (map && map->len > MOST_MEMBERS)
        decode_fail(d, map, "has more than the limit of %d entries", MOST_MEMBERS);
    return map && !d->failed ? (member_list){map->members, map->len} : (member_list){0};
}

value_list get_list(struct decoder *d, const struct value *parent, const char *key)
{
    const struct value *list = expect(d, value_get(parent, key), VALUE_ARRAY);
    return list ? (value_list){list->items, list->len} : (value_list){0};
}

value_list get_maps(struct decoder *d, const struct value *parent, const char *key)
{
    const value_list list = get_list(d, parent, key);
    EACH (item, list) {
        if (item->type != VALUE_OBJECT) {
            decode_fail(d, item, "expected a map, found %s", value_type_name(item->type));
            return (value_list){0};
        }
    }
    return list;
}

struct str as_str(struct decoder *d, const struct value *value)
{
    return value_str(expect(d, value, VALUE_STRING));
}

sym as_sym(struct decoder *d, const struct value *value)
{
    const struct str text = as_str(d, value);
    if (!text.len)
        return SYM_EMPTY;
    if (memchr(text.at, '\0', text.len))
        decode_fail(d, value, "holds a NUL character");
    return sym_of(&d->cluster->symbols, text);
}

struct str get_str(struct decoder *d, const struct value *parent, const char *key)
{
    return as_str(d, value_get(parent, key));
}

sym get_sym(struct decoder *d, const struct value *parent, const char *key)
{
    return as_sym(d, value_get(parent, key));
}

sym get_sym_or(struct decoder *d, const struct value *parent, const char *key, sym fallback)
{
    const sym given = get_sym(d, parent, key);
    return given == SYM_EMPTY ? fallback : given;
}

sym get_required_sym(struct decoder *d, const struct value *parent, const char *key)
{
    const sym given = get_sym(d, parent, key);
    if (given == SYM_EMPTY)
        decode_fail(d, parent, "%s is missing", key);
    return given;
}

sym_list get_syms(struct decoder *d, const struct value *parent, const char *key)
{
    const value_list list = get_list(d, parent, key);
    VEC(sym) syms = {0};
    EACH (item, list)
        PUSH(d->scratch, syms, as_sym(d, item));
    return (sym_list)SHARED(d->cluster, syms);
}

bool get_bool(struct decoder *d, const struct value *parent, const char *key)
{
    const struct value *value = expect(d, value_get(parent, key), VALUE_BOOL);
    return value && value->boolean;
}

static double as_number(const struct value *value)
{
    if (value->type == VALUE_INT)
        return (double)value->integer;
    return value->type == VALUE_FLOAT ? value->real : NAN;
}

int32_t get_int(struct decoder *d, const struct value *parent, const char *key,
                struct int_range range)
{
    const struct value *value = value_get(parent, key);
    if (!value)
        return range.fallback;
    const double number = as_number(value);
    if (number >= range.least && number <= range.most && number == floor(number))
        return (int32_t)number;
    decode_fail(d, value, "expected a whole number from %d to %d%s", range.least, range.most,
                value->type == VALUE_STRING ? ", without quotes" : "");
    return range.fallback;
}

double get_number(struct decoder *d, const struct value *parent, const char *key, double most)
{
    const struct value *value = value_get(parent, key);
    double number;
    if (!value)
        return 0;
    if (!str_to_double(value_str(value), &number))
        number = as_number(value);
    if (number >= 0 && number <= most)
        return number;
    decode_fail(d, value, "expected a number from 0 to %g", most);
    return 0;
}

uint32_t as_choice(struct decoder *d, const struct value *value, const char *choices,
                   uint32_t fallback)
{
    const struct str given = as_str(d, value);
    uint32_t place = 0;
    if (!given.len)
        return fallback;
    for (struct str rest = str_of(choices); rest.len; place++)
        if (str_equal(str_cut(&rest, ' '), given))
            return place;
    decode_fail(d, value, "\"%.*s\" is not one of: %s", STR_BRIEF(given),
                choices + (choices[0] == ' '));
    return fallback;
}

uint32_t get_choice(struct decoder *d, const struct value *parent, const char *key,
                    const char *choices, uint32_t fallback)
{
    return as_choice(d, value_get(parent, key), choices, fallback);
}

int64_t get_duration(struct decoder *d, const struct value *parent, const char *key,
                     int64_t fallback)
{
    const struct str given = get_str(d, parent, key);
    int64_t seconds = fallback;
    if (str_is(given, "Never"))
        return FOREVER;
    if (given.len && !duration_parse(given, &seconds))
        decode_fail(d, value_get(parent, key),
                    "\"%.*s\" is not a duration in hours, minutes and seconds, such as 1h30m",
                    STR_BRIEF(given));
    return seconds;
}

struct portion get_portion(struct decoder *d, const struct value *parent, const char *key,
                           struct portion fallback)
{
    const struct value *value = value_get(parent, key);
    if (!value || value->type != VALUE_STRING)
        return value
                   ? (struct portion){get_int(d, parent, key, (struct int_range){0, INT32_MAX, 0}),
                                      false}
                   : fallback;
    const bool is_percent = str_ends_with(value_str(value), "%");
    int64_t number;
    if (str_to_int((struct str){value->chars, value->len - is_percent}, &number) && number >= 0 &&
        number <= (is_percent ? 100 : INT32_MAX))
        return (struct portion){(int32_t)number, is_percent};
    decode_fail(d, value, "expected a whole number, or a percentage up to 100%%");
    return fallback;
}

struct str get_annotation(struct decoder *d, const char *key)
{
    return get_str(d, get_map(d, d->metadata, "annotations"), key);
}

bool annotation_is(struct decoder *d, const char *key, const char *text)
{
    return str_is(get_annotation(d, key), text);
}

int64_t get_time(struct decoder *d, const struct value *parent, const char *key, int64_t fallback)
{
    const struct str given = get_str(d, parent, key);
    int64_t seconds = fallback;
    if (given.len && !timestamp_parse(given, &seconds))
        decode_fail(d, value_get(parent, key),
                    "\"%.*s\" is not a time, such as 2026-01-31T09:00:00Z", STR_BRIEF(given));
    return seconds;
}

const struct value *find_condition(struct decoder *d, const char *type, const char *status)
{
    const value_list conditions = get_maps(d, d->status, "conditions");
    EACH (condition, conditions)
        if (str_is(get_str(d, condition, "type"), type) &&
            str_is(get_str(d, condition, "status"), status))
            return condition;
    return NULL;
}

sym get_name(struct decoder *d, const struct value *parent, const char *key, size_t most)
{
    const size_t len = get_str(d, parent, key).len;
    if (len <= most)
        return get_required_sym(d, parent, key);
    decode_fail(d, value_get(parent, key), "has %zu characters, and Kubernetes allows %zu", len,
                most);
    return SYM_EMPTY;
}

bool is_stored(const struct value *root)
{
    return value_at(root, "metadata.uid") || value_at(root, "metadata.resourceVersion") ||
           value_at(root, "status.observedGeneration");
}
