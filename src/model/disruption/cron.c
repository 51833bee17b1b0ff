#include "model/disruption/cron.h"

#include <strings.h>
#include <time.h>

struct field {
    int64_t least;
    int64_t most;
    const char *names; /* three letters for each value, from the least */
};

static bool parse_value(struct str text, struct field field, int64_t *value)
{
    for (size_t i = 0; text.len == 3 && field.names[3 * i]; i++) {
        if (strncasecmp(text.at, field.names + 3 * i, 3) == 0) {
            *value = field.least + (int64_t)i;
            return true;
        }
    }
    return str_to_int(text, value) && *value >= field.least && *value <= field.most;
}

/* Marks a field that has a star with no step, or a step of 1, as Karpenter's cron library does. */
#define UNRESTRICTED (UINT64_C(1) << 63)

static bool is_star(struct str text)
{
    return str_among(text, "* ?");
}

/* One of "*", "5" or "1-5", with or without a step such as "/2". */
static bool parse_range(struct str text, struct field field, uint64_t *bits)
{
    const bool has_step = memchr(text.at, '/', text.len);
    struct str end = str_cut(&text, '/');
    const bool has_end = memchr(end.at, '-', end.len);
    const struct str start = str_cut(&end, '-');
    int64_t first = field.least, last = field.most, step = 1;
    if (is_star(start) ? has_end : !parse_value(start, field, &first))
        return false;
    if (!is_star(start) && !has_step)
        last = first;
    if ((has_end && !parse_value(end, field, &last)) || (has_step && !str_to_int(text, &step)) ||
        step < 1 || first > last)
        return false;
    for (int64_t value = first; value <= last; value += MIN(step, 64))
        *bits |= UINT64_C(1) << value;
    if (is_star(start) && step == 1)
        *bits |= UNRESTRICTED;
    return true;
}

static bool parse_field(struct str text, struct field field, uint64_t *bits)
{
    *bits = 0;
    while (text.len)
        if (!parse_range(str_cut(&text, ','), field, bits))
            return false;
    return *bits;
}

static struct str take_word(struct str *rest)
{
    struct str word = STR("");
    while (rest->len && !word.len)
        word = str_cut(rest, ' ');
    return word;
}

bool cron_parse(struct str text, struct cron *cron)
{
    static const char *const shorthands[][2] = {
        {"@hourly", "0 * * * *"},  {"@daily @midnight", "0 0 * * *"},  {"@weekly", "0 0 * * 0"},
        {"@monthly", "0 0 1 * *"}, {"@yearly @annually", "0 0 1 1 *"},
    };
    static const struct field fields[] = {{0, 59, ""},
                                          {0, 23, ""},
                                          {1, 31, ""},
                                          {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                          {0, 6, "sunmontuewedthufrisat"}};
    uint64_t *const bits[] = {&cron->minutes, &cron->hours, &cron->days, &cron->months,
                              &cron->weekdays};
    cron->either_day = true;
    for (size_t i = 0; i < ARRAY_LEN(shorthands); i++)
        if (str_among(text, shorthands[i][0]))
            text = str_of(shorthands[i][1]);
    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        if (!parse_field(take_word(&text), fields[i], bits[i]))
            return false;
        if (*bits[i] & UNRESTRICTED && (bits[i] == &cron->days || bits[i] == &cron->weekdays))
            cron->either_day = false;
        *bits[i] &= ~UNRESTRICTED;
    }
    return !take_word(&text).len;
}

static bool has(uint64_t bits, int value)
{
    return bits >> value & 1;
}

static bool fires_on_day(const struct cron *cron, const struct tm *when)
{
    const bool day = has(cron->days, when->tm_mday), weekday = has(cron->weekdays, when->tm_wday);
    return has(cron->months, when->tm_mon + 1) &&
           (cron->either_day ? day || weekday : day && weekday);
}

bool cron_fired_within(const struct cron *cron, int64_t now, int64_t duration)
{
    /* Even 29 February comes round within this. */
    const int64_t longest_gap = INT64_C(9) * 366 * 24 * 3600;
    for (time_t time = now; time > now - MIN(duration, longest_gap);) {
        struct tm when;
        if (!gmtime_r(&time, &when))
            return false;
        const bool today = fires_on_day(cron, &when);
        if (today && has(cron->hours, when.tm_hour) && has(cron->minutes, when.tm_min))
            return time - when.tm_sec > now - duration;
        time -= 1 + when.tm_sec + (today ? 0 : 60 * when.tm_min + 3600 * when.tm_hour);
    }
    return false;
}
