/* The functions of Go and Sprig that templates may call. */
#include <inttypes.h>

#include "features/template_tree.h"

enum {
    MAX_TEXT_BYTES = 1 << 16
};

bool datum_is_true(const struct datum *datum)
{
    if (datum->type == DATUM_TEXT)
        return datum->text.len;
    return datum->type == DATUM_LIST ? datum->count > 0
                                     : datum->type >= DATUM_ROOT || datum->number;
}

bool datum_print(const struct template_run *run, const struct datum *datum, struct text *out)
{
    if (datum->type == DATUM_INT)
        text_format(out, "%" PRId64, datum->number);
    else if (datum->type == DATUM_BOOL)
        text_add(out, datum->number ? STR("true") : STR("false"));
    else if (datum->type == DATUM_TEXT)
        text_add(out, datum->text);
    else
        return error_set(run->err, "only text, numbers and booleans can be printed");
    return true;
}

bool hit_field(const struct cluster *cluster, const struct hit *hit, struct str name,
               struct str *value)
{
    sym found = NONE;
    if (hit->kind == FEATURE_INSTANCES)
        found = element_value(hit->attributes, interner_find(&cluster->symbols, name.at, name.len));
    else if (str_is(name, "Name"))
        found = hit->element.key;
    else if (str_is(name, "Value") && hit->kind == FEATURE_ATTRIBUTES)
        found = hit->element.value;
    *value = found == NONE ? STR("") : sym_str(&cluster->symbols, found);
    return found != NONE;
}

static bool wrong_types(const struct template_run *run, const char *name)
{
    return error_set(run->err, "%s does not take arguments of these types", name);
}

static bool call_len(const struct template_run *run, const char *name, datum_list arguments,
                     struct datum *result)
{
    const struct datum *subject = arguments.at;
    *result = (struct datum){
        DATUM_INT,
        .number = (int64_t)(subject->type == DATUM_LIST ? subject->count : subject->text.len)};
    return subject->type == DATUM_LIST || subject->type == DATUM_TEXT || wrong_types(run, name);
}

/* As in Go, a key that a map lacks gives empty text here, though it is an error after a dot. */
static bool call_index(const struct template_run *run, const char *name, datum_list arguments,
                       struct datum *result)
{
    *result = arguments.at[0];
    for (size_t i = 1; i < arguments.len; i++) {
        const struct datum *key = &arguments.at[i], from = *result;
        if (from.type == DATUM_HIT && key->type == DATUM_TEXT) {
            *result = (struct datum){.type = DATUM_TEXT};
            hit_field(run->cluster, from.hits, key->text, &result->text);
        } else if (from.type != DATUM_LIST || key->type != DATUM_INT) {
            return wrong_types(run, name);
        } else if (key->number < 0 || (size_t)key->number >= from.count) {
            return error_set(run->err, "index %" PRId64 " is out of range", key->number);
        } else {
            *result = (struct datum){DATUM_HIT, .hits = from.hits + key->number};
        }
    }
    return true;
}

static bool call_first_or_last(const struct template_run *run, const char *name,
                               datum_list arguments, struct datum *result)
{
    const struct datum *list = arguments.at;
    *result = (struct datum){0};
    if (list->type == DATUM_LIST && list->count)
        *result =
            (struct datum){DATUM_HIT, .hits = list->hits + (name[0] == 'f' ? 0 : list->count - 1)};
    return list->type == DATUM_LIST || wrong_types(run, name);
}

static int compare_data(const struct datum *a, const struct datum *b)
{
    const int order = a->type == DATUM_TEXT
                          ? strncmp(a->text.at, b->text.at, MIN(a->text.len, b->text.len))
                          : COMPARE(a->number, b->number);
    return order || a->type != DATUM_TEXT ? order : COMPARE(a->text.len, b->text.len);
}

static bool call_comparison(const struct template_run *run, const char *name, datum_list arguments,
                            struct datum *result)
{
    *result = (struct datum){.type = DATUM_BOOL};
    for (size_t i = 1; i < arguments.len; i++) {
        const enum datum_type type = arguments.at[0].type;
        if (type != arguments.at[i].type || type == DATUM_NIL || type > DATUM_TEXT)
            return wrong_types(run, name);
        const int order = compare_data(&arguments.at[0], &arguments.at[i]);
        result->number |= str_among(str_of(name), order < 0   ? "lt le ne"
                                                  : order > 0 ? "gt ge ne"
                                                              : "eq le ge");
    }
    return true;
}

static bool call_not(const struct template_run *run, const char *name, datum_list arguments,
                     struct datum *result)
{
    (void)run;
    (void)name;
    *result = (struct datum){DATUM_BOOL, .number = !datum_is_true(arguments.at)};
    return true;
}

static bool call_on_text(const struct template_run *run, const char *name, datum_list arguments,
                         struct datum *result)
{
    *result = arguments.at[0];
    if (result->type != DATUM_TEXT)
        return wrong_types(run, name);
    result->text = strcmp(name, "trim") == 0 ? str_trim_space(result->text)
                                             : str_lower(run->arena, result->text);
    return true;
}

static bool call_substr(const struct template_run *run, const char *name, datum_list arguments,
                        struct datum *result)
{
    const struct datum *given = arguments.at;
    if (given[0].type != DATUM_INT || given[1].type != DATUM_INT || given[2].type != DATUM_TEXT)
        return wrong_types(run, name);
    const int64_t len = (int64_t)given[2].text.len, start = MAX(given[0].number, 0),
                  end = given[0].number >= 0 && (given[1].number < 0 || given[1].number > len)
                            ? len
                            : given[1].number;
    if (start > end || end > len)
        return error_set(run->err, "substr is out of range");
    *result = (struct datum){DATUM_TEXT, .text = {given[2].text.at + start, (size_t)(end - start)}};
    return true;
}

static bool call_printf(const struct template_run *run, const char *name, datum_list arguments,
                        struct datum *result)
{
    struct text out = {.arena = run->arena};
    size_t used = 1;
    if (arguments.at[0].type != DATUM_TEXT)
        return wrong_types(run, name);
    for (struct str rest = arguments.at[0].text; rest.len;) {
        const bool is_verb = rest.at[0] == '%';
        const char verb = is_verb && rest.len > 1 ? rest.at[1] : '\0';
        if (is_verb && (!verb || !strchr("sdv%", verb)))
            return error_set(run->err, "printf supports only %%s, %%d, %%v and %%%%");
        if (!is_verb || verb == '%')
            text_add(&out, (struct str){rest.at, 1});
        else if (used == arguments.len ||
                 (verb != 'v' && arguments.at[used].type != (verb == 's' ? DATUM_TEXT : DATUM_INT)))
            return wrong_types(run, name);
        else if (!datum_print(run, &arguments.at[used++], &out))
            return false;
        if (out.len > MAX_TEXT_BYTES)
            return error_set(run->err, "printf makes more than 64 KiB");
        rest = (struct str){rest.at + 1 + is_verb, rest.len - 1 - is_verb};
    }
    *result = (struct datum){DATUM_TEXT, .text = {text_chars(&out), out.len}};
    return used == arguments.len || wrong_types(run, name);
}

const struct template_function *template_function_named(struct str name)
{
    /* `and` and `or` have no call, as they stop at the argument that decides. */
    static const struct template_function functions[] = {
        {"len", 1, 1, call_len},
        {"index", 1, SIZE_MAX, call_index},
        {"first", 1, 1, call_first_or_last},
        {"last", 1, 1, call_first_or_last},
        {"eq", 2, SIZE_MAX, call_comparison},
        {"ne", 2, 2, call_comparison},
        {"lt", 2, 2, call_comparison},
        {"le", 2, 2, call_comparison},
        {"gt", 2, 2, call_comparison},
        {"ge", 2, 2, call_comparison},
        {"and", 1, SIZE_MAX, NULL},
        {"or", 1, SIZE_MAX, NULL},
        {"not", 1, 1, call_not},
        {"trim", 1, 1, call_on_text},
        {"lower", 1, 1, call_on_text},
        {"substr", 3, 3, call_substr},
        {"printf", 1, SIZE_MAX, call_printf},
    };
    for (size_t i = 0; i < ARRAY_LEN(functions); i++)
        if (str_is(name, functions[i].name))
            return &functions[i];
    return NULL;
}
