/* Quantities, against the C library's reading of the same number. */
#include <math.h>

#include "fuzz.h"
#include "model/quantity.h"

/* Takes the suffix off `text`, and returns what it multiplies by. */
static double take_factor(struct str *text)
{
    static const struct {
        const char *suffix;
        double factor;
    } rows[] = {
        {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},    {"k", 1e3},     {"M", 1e6},
        {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},    {"Ki", 0x1p10},
        {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        if (str_ends_with(*text, rows[i].suffix)) {
            text->len -= strlen(rows[i].suffix);
            return rows[i].factor;
        }
    }
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = input_text(data, size);
    struct error err;
    int64_t milli;
    double number;
    if (!quantity_parse_milli(text, &milli, &err))
        return 0;
    require(milli >= 0 && milli <= QUANTITY_MAX_MILLI + 1, "a quantity is within the limit");
    const double factor = take_factor(&text);
    if (str_to_double(text, &number)) {
        const double want = fmin(number * factor * 1000, (double)QUANTITY_MAX_MILLI);
        require(fabs((double)milli - want) <= 1 + want * 1e-12, "a quantity is its number, scaled");
    }
    return 0;
}
