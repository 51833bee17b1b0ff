#include "doc/json_parser.h"

#include <simdjson.h>

extern "C" {
#include "base/arena.h"
}

static_assert(JSON_PADDING >= simdjson::SIMDJSON_PADDING, "callers pad too little");

struct json_parser {
    simdjson::dom::parser parser;
    struct arena tree {
    };
};

namespace
{

using simdjson::dom::element;
using simdjson::dom::element_type;

/* simdjson stops counting a container's children here. */
constexpr size_t saturated_size = 0xffffff;

template <typename Child> Child *allocate(struct arena *tree, size_t count)
{
    return static_cast<Child *>(arena_alloc_raw(tree, count, sizeof(Child)));
}

bool convert(struct arena *tree, element from, value *to, int depth);

bool convert_array(struct arena *tree, simdjson::dom::array from, value *to, int depth)
{
    auto *items = allocate<value>(tree, from.size());
    to->type = VALUE_ARRAY;
    to->items = items;
    for (const element item : from)
        if (to->len == saturated_size || !convert(tree, item, &items[to->len++], depth + 1))
            return false;
    return true;
}

bool convert_object(struct arena *tree, simdjson::dom::object from, value *to, int depth)
{
    auto *members = allocate<member>(tree, from.size());
    to->type = VALUE_OBJECT;
    to->members = members;
    for (const auto field : from) {
        /* In an object's metadata, also within a list or a watch event: often a third of a dump,
         * and never read. */
        if (depth <= 3 && field.key == "managedFields" && field.value.is_array())
            continue;
        if (to->len == saturated_size)
            return false;
        member *next = &members[to->len++];
        next->key = field.key.data();
        next->key_len = field.key.size();
        if (!convert(tree, field.value, &next->value, depth + 1))
            return false;
    }
    return true;
}

bool convert(struct arena *tree, element from, value *to, int depth)
{
    *to = value{};
    switch (from.type()) {
    case element_type::ARRAY:
        return depth < DOC_MAX_DEPTH &&
               convert_array(tree, from.get_array().value_unsafe(), to, depth);
    case element_type::OBJECT:
        return depth < DOC_MAX_DEPTH &&
               convert_object(tree, from.get_object().value_unsafe(), to, depth);
    case element_type::STRING: {
        const std::string_view chars = from.get_string().value_unsafe();
        to->type = VALUE_STRING;
        to->chars = chars.data();
        to->len = chars.size();
        break;
    }
    case element_type::INT64:
        to->type = VALUE_INT;
        to->integer = from.get_int64().value_unsafe();
        break;
    case element_type::UINT64:
    case element_type::DOUBLE:
        to->type = VALUE_FLOAT;
        to->real = from.get_double().value_unsafe();
        break;
    case element_type::BOOL:
        to->type = VALUE_BOOL;
        to->boolean = from.get_bool().value_unsafe();
        break;
    default:
        break;
    }
    return true;
}

/* simdjson's own texts differ between its releases. */
const char *describe(simdjson::error_code code)
{
    switch (code) {
    case simdjson::UTF8_ERROR:
        return "the text is not UTF-8";
    case simdjson::NUMBER_ERROR:
    case simdjson::NUMBER_OUT_OF_RANGE:
        return "a number is malformed or too large";
    case simdjson::STRING_ERROR:
    case simdjson::UNESCAPED_CHARS:
        return "a string has a bad escape or a raw control character";
    case simdjson::DEPTH_ERROR:
        return DOC_TOO_DEEP;
    case simdjson::MEMALLOC:
        return "out of memory";
    default:
        return "a comma, colon, quote or bracket is missing or out of place";
    }
}

/* Each value but the root follows a comma, or is the first in a list or map. */
bool has_too_many_values(std::string_view text)
{
    size_t values = 1;
    bool in_string = false, has_opened = false;
    if (text.size() < 2 * size_t{DOC_MAX_VALUES})
        return false;
    for (size_t i = 0; i < text.size() && values <= DOC_MAX_VALUES; i++) {
        const char c = text[i];
        if (in_string) {
            i += c == '\\';
            in_string = c != '"';
        } else if (c > ' ') {
            values += c == ',' || (has_opened && c != ']' && c != '}');
            has_opened = c == '[' || c == '{';
            in_string = c == '"';
        }
    }
    return values > DOC_MAX_VALUES;
}

const char *parse(json_parser *parser, const char *text, size_t len, value *root, int depth)
{
    element parsed;
    if (const auto code = parser->parser.parse(text, len, false).get(parsed))
        return describe(code);
    arena_reset(&parser->tree);
    return convert(&parser->tree, parsed, root, depth) ? nullptr
                                                       : DOC_TOO_DEEP ", or a list is too long";
}

} // namespace

json_parser *json_parser_new(void)
{
    return new json_parser;
}

void json_parser_free(json_parser *parser)
{
    arena_free(&parser->tree);
    delete parser;
}

const char *json_parse(json_parser *parser, const char *text, size_t len, value *root)
{
    return has_too_many_values({text, len}) ? DOC_TOO_MANY : parse(parser, text, len, root, 0);
}

const char *json_parse_page(json_parser *parser, const char *text, size_t len, value *root)
{
    return parse(parser, text, len, root, 0);
}

const char *json_parse_items(json_parser *parser, const char *text, size_t len, value *array)
{
    return has_too_many_values({text, len}) ? DOC_TOO_MANY : parse(parser, text, len, array, -1);
}
