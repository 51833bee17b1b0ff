#include "base/timestamp.h"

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

static size_t leading(struct str text, bool digits)
{
    size_t len = 0;
    while (len < text.len && (is_digit(text.at[len]) || text.at[len] == '.') == digits)
        len++;
    return len;
}

bool duration_parse_exact(struct str text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
    const double longest = 1e10; /* about Go's own limit */
    double total = 0;
    for (struct str rest = str_is(text, "0") ? STR("") : text; rest.len;) {
        const struct str digits = {rest.at, leading(rest, true)},
                         after = {rest.at + digits.len, rest.len - digits.len};
        const struct str unit = {after.at, leading(after, false)};
        size_t i = 0;
        double number;
        while (i < ARRAY_LEN(units) && !str_is(unit, units[i].name))
            i++;
        if (i == ARRAY_LEN(units) || !str_to_double(digits, &number))
            return false;
        total += number * units[i].seconds;
        rest = (struct str){after.at + unit.len, after.len - unit.len};
    }
    *seconds = MIN(total, longest);
    return text.len && total <= longest;
}

bool duration_parse(struct str text, int64_t *seconds)
{
    double exact = 0;
    const bool ok = duration_parse_exact(text, &exact);
    *seconds = (int64_t)exact;
    return ok;
}

int64_t time_after(int64_t time, int64_t duration)
{
    return time == FOREVER || duration == FOREVER ? FOREVER : time + duration;
}

const char *timestamp_format(struct arena *arena, int64_t seconds)
{
    const time_t time = seconds;
    struct tm when;
    if (!gmtime_r(&time, &when))
        return "an unknown time";
    return arena_format(arena, "%04d-%02d-%02dT%02d:%02d:%02dZ", when.tm_year + 1900,
                        when.tm_mon + 1, when.tm_mday, when.tm_hour, when.tm_min, when.tm_sec);
}
