#include "doc/yaml_scalar.h"

#include <errno.h>
#include <stdlib.h>

static bool resolve_integer(const char *chars, int64_t *integer)
{
    const bool negative = chars[0] == '-';
    const char *digits = chars + (negative || chars[0] == '+');
    int base = 0; /* strtoll knows 0x1F and 0644 */
    if (digits[0] == '0' && (digits[1] == 'o' || digits[1] == 'b')) {
        base = digits[1] == 'o' ? 8 : 2;
        digits += 2;
    }
    if (!is_digit(digits[0]))
        return false;
    char *end;
    errno = 0;
    const long long magnitude = strtoll(digits, &end, base);
    *integer = negative ? -magnitude : magnitude;
    return !*end && errno == 0;
}

static bool resolve_number(struct str text, struct value *value)
{
    char chars[64];
    size_t len = 0;
    if (text.len >= sizeof chars || memchr(text.at, '\0', text.len))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (text.at[i] != '_')
            chars[len++] = text.at[i];
    chars[len] = '\0';
    value->type = VALUE_INT;
    if (resolve_integer(chars, &value->integer))
        return true;
    value->type = VALUE_FLOAT;
    return str_to_double((struct str){chars, len}, &value->real);
}

struct value yaml_scalar_resolve(struct str text)
{
    struct value number = {0};
    if (text.len == 0)
        return (struct value){.type = VALUE_NULL};
    const char first = text.at[0];
    if (text.len <= strlen("false") && strchr("~nNyYtTfFoO", first)) {
        if (str_among(text, "~ null Null NULL"))
            return (struct value){.type = VALUE_NULL};
        if (str_among(text, "y Y yes Yes YES true True TRUE on On ON"))
            return (struct value){.type = VALUE_BOOL, .boolean = true};
        if (str_among(text, "n N no No NO false False FALSE off Off OFF"))
            return (struct value){.type = VALUE_BOOL, .boolean = false};
    }
    if ((is_digit(first) || first == '-' || first == '+' || first == '.') &&
        resolve_number(text, &number))
        return number;
    return (struct value){.type = VALUE_STRING, .len = text.len, .chars = text.at};
}
