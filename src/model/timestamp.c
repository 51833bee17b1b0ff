#include "model/timestamp.h"

#include <time.h>

/* Whether `text` starts with `shape`, in which 0 stands for any digit. */
static bool has_shape(struct str text, const char *shape)
{
    for (size_t i = 0; shape[i]; i++)
        if (i >= text.len || (shape[i] == '0' ? !is_digit(text.at[i]) : text.at[i] != shape[i]))
            return false;
    return true;
}

static int two_digits(const char *at)
{
    return (at[0] - '0') * 10 + at[1] - '0';
}

static bool parse_offset(struct str zone, int *seconds)
{
    *seconds = 0;
    if (str_is(zone, "Z"))
        return true;
    if (zone.len != strlen("+00:00") || !(has_shape(zone, "+00:00") || has_shape(zone, "-00:00")))
        return false;
    *seconds =
        (two_digits(zone.at + 1) * 60 + two_digits(zone.at + 4)) * (zone.at[0] == '-' ? -60 : 60);
    return true;
}

bool timestamp_parse(struct str text, int64_t *seconds)
{
    static const char shape[] = "0000-00-00T00:00:00";
    size_t end = strlen(shape);
    int offset;
    if (!has_shape(text, shape))
        return false;
    if (end < text.len && text.at[end] == '.')
        for (end++; end < text.len && is_digit(text.at[end]);)
            end++;
    const struct tm given = {
        .tm_year = two_digits(text.at) * 100 + two_digits(text.at + 2) - 1900,
        .tm_mon = two_digits(text.at + 5) - 1,
        .tm_mday = two_digits(text.at + 8),
        .tm_hour = two_digits(text.at + 11),
        .tm_min = two_digits(text.at + 14),
        .tm_sec = two_digits(text.at + 17),
    };
    struct tm normal = given;
    const int64_t utc = timegm(&normal);
    if (!parse_offset((struct str){text.at + end, text.len - end}, &offset) ||
        normal.tm_mon != given.tm_mon || normal.tm_mday != given.tm_mday ||
        normal.tm_min != given.tm_min)
        return false;
    *seconds = utc - offset;
    return true;
}
