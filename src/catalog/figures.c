#include "catalog/figures.h"

#include <ctype.h>

#include "base/utf8.h"

enum {
    EURO = 0x20ac,
    POUND = 0xa3,
    YEN = 0xa5,
    WINDOWS_EURO = 0x80,
};

/* A byte that is no UTF-8 is taken as Windows-1252's, which Excel saves in. */
static uint32_t take_character(struct str *rest)
{
    const unsigned char first = (unsigned char)rest->at[0];
    const uint32_t code = utf8_take(rest);
    return code != UTF8_INVALID ? code : first == WINDOWS_EURO ? EURO : first;
}

static bool is_space(uint32_t code)
{
    return code == ' ' || code == 0xa0 || code == 0x2009 || code == 0x202f;
}

static const char *sign_word(uint32_t code)
{
    return code == '$'     ? "$"
           : code == '%'   ? "%"
           : code == EURO  ? "eur"
           : code == POUND ? "gbp"
           : code == YEN   ? "yen"
                           : NULL;
}

word_list words_of(struct arena *arena, struct str text)
{
    word_list words = {0};
    struct str rest = str_lower(arena, text);
    for (bool in_word = false; rest.len;) {
        const char *start = rest.at;
        const uint32_t code = take_character(&rest);
        const bool is_wide_bracket = code == 0xff08 || code == 0xff09;
        const bool is_letter = !is_wide_bracket && !sign_word(code) &&
                               (code < 0x80 ? isalnum((int)code) : !is_space(code));
        if (sign_word(code))
            PUSH(arena, words, str_of(sign_word(code)));
        if (is_letter && !in_word)
            PUSH(arena, words, (struct str){start, 0});
        if (is_letter)
            LAST(words).len += (size_t)(rest.at - start);
        in_word = is_letter;
    }
    return words;
}

bool units_add(struct units *units, struct str word)
{
    /* Vendors write GB for GiB. A lone G or M is Kubernetes', and decimal. */
    static const struct {
        const char *words;
        struct units units;
    } known[] = {
        {"mi mib mb", {.mib = 1}},
        {"gi gib gb", {.mib = 1024}},
        {"ti tib tb", {.mib = 1024 * 1024}},
        {"m", {.mib = 1e6 / MIB}},
        {"g", {.mib = 1e9 / MIB}},
        {"h hr hrs hour hours hourly", {.hours = 1}},
        {"day daily", {.hours = 24}},
        {"mo month monthly", {.hours = HOURS_A_MONTH}},
        {"yr year yearly annual", {.hours = 12 * HOURS_A_MONTH}},
        {"% percent", {.is_percent = true}},
        {"per an a in of us", {.mib = 0}},
    };
    static const char *const currencies[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY",
                                             "INR", "CAD", "AUD", "NZD", "SGD", "BRL",
                                             "SEK", "NOK", "DKK", "PLN", "CZK", "KRW"};
    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        if (!str_among(word, known[i].words))
            continue;
        if (units->hours > 0 && known[i].units.hours > 0 && units->hours != known[i].units.hours)
            return false;
        units->mib = known[i].units.mib > 0 ? known[i].units.mib : units->mib;
        units->hours = known[i].units.hours > 0 ? known[i].units.hours : units->hours;
        units->is_percent |= known[i].units.is_percent;
        return true;
    }
    for (size_t i = 0; i < ARRAY_LEN(currencies); i++) {
        if (word.len == 3 && strncasecmp(word.at, currencies[i], 3) == 0) {
            units->currency = currencies[i];
            return true;
        }
    }
    /* Several currencies share these signs, so a code outranks them. */
    if (str_among(word, "$ yen") && !units->currency)
        units->currency = str_is(word, "$") ? "$" : "¥";
    return str_among(word, "$ yen");
}

static bool is_grouping(uint32_t code)
{
    return is_space(code) || code == '\'' || code == 0x2019;
}

/* Takes digits and the marks between them. Spaces and apostrophes become underscores. */
static struct str take_numeral(struct arena *arena, struct str *rest)
{
    struct text numeral = {.arena = arena};
    while (rest->len) {
        struct str after = *rest;
        const uint32_t code = take_character(&after);
        const bool joins = after.len && is_digit(after.at[0]);
        if (is_digit(rest->at[0]) || (joins && (code == '.' || code == ',')))
            text_add(&numeral, (struct str){rest->at, 1});
        else if (joins && is_grouping(code))
            text_add(&numeral, STR("_"));
        else
            break;
        *rest = after;
    }
    return (struct str){text_chars(&numeral), numeral.len};
}

static struct str take_exponent(struct str *rest)
{
    size_t len = 1 + (rest->len > 1 && (rest->at[1] == '-' || rest->at[1] == '+'));
    if (len >= rest->len || tolower((unsigned char)rest->at[0]) != 'e' || !is_digit(rest->at[len]))
        return STR("");
    while (len < rest->len && is_digit(rest->at[len]))
        len++;
    *rest = (struct str){rest->at + len, rest->len - len};
    return (struct str){rest->at - len, len};
}

/* Reads the numeral with `mark` as its decimal mark. Any other must part groups of three. */
static bool read_with(struct arena *arena, struct str numeral, char mark, struct str exponent,
                      double *value)
{
    struct text plain = {.arena = arena};
    const struct str whole = str_cut(&numeral, mark);
    const size_t lead = strspn(whole.at, "0123456789");
    if (lead < whole.len &&
        (lead < 1 || lead > 3 || whole.at[0] == '0' || (whole.len - lead) % 4 || exponent.len))
        return false;
    for (size_t i = 0; i < whole.len; i++) {
        if (is_digit(whole.at[i]) != (i < lead || (i - lead) % 4 != 0))
            return false;
        text_add(&plain, (struct str){whole.at + i, is_digit(whole.at[i])});
    }
    text_format(&plain, ".%.*s%.*s", STR_ARG(numeral), STR_ARG(exponent));
    return str_to_double((struct str){plain.at, plain.len}, value);
}

static bool add_units(struct arena *arena, struct str text, struct units *units)
{
    const word_list words = words_of(arena, text);
    EACH (word, words) {
        if (str_among(*word, "cpu cpus vcpu vcpus core cores"))
            units->names_cores = true;
        else if (!units_add(units, *word))
            return false;
    }
    return true;
}

bool figure_parse(struct arena *arena, struct str cell, struct figure *figure)
{
    size_t start = 0;
    /* A minus or a bracket would make it negative, and the others a bound. */
    for (; start < cell.len && !is_digit(cell.at[start]); start++)
        if (strchr("-(<>", cell.at[start]))
            return false;
    start -= start && (cell.at[start - 1] == '.' || cell.at[start - 1] == ',');
    struct str rest = {cell.at + start, cell.len - start};
    const struct str numeral = take_numeral(arena, &rest), exponent = take_exponent(&rest);
    *figure = (struct figure){.shows = DECIMAL_UNKNOWN};
    if (!numeral.len || str_ends_with(rest, "-") ||
        !add_units(arena, (struct str){cell.at, start}, &figure->units) ||
        !add_units(arena, rest, &figure->units))
        return false;
    const bool by_point = read_with(arena, numeral, '.', exponent, &figure->value[DECIMAL_POINT]),
               by_comma = read_with(arena, numeral, ',', exponent, &figure->value[DECIMAL_COMMA]);
    if (by_point != by_comma) {
        figure->shows = by_point ? DECIMAL_POINT : DECIMAL_COMMA;
        figure->value[!figure->shows] = figure->value[figure->shows];
    }
    return by_point || by_comma;
}
