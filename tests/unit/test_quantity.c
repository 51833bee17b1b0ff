#include "model/quantity.h"
#include "support/bench.h"

#define UNIT INT64_C(1000)
#define TOO_LARGE (QUANTITY_MAX_MILLI + 1)

static void test_valid_quantities(struct bench *bench)
{
    static const struct {
        const char *rule, *text;
        int64_t want;
    } rows[] = {
        {"a bare number", "2", 2 * UNIT},
        {"zero", "0", 0},
        {"zero may be negative", "-0", 0},
        {"a plus sign", "+3", 3 * UNIT},
        {"leading zeros are not octal", "010", 10 * UNIT},
        {"a fraction is exact", "0.29", 290},
        {"no digit before the point", ".5", 500},
        {"no digit after the point", "5.", 5 * UNIT},
        {"nano", "3000000n", 3},
        {"micro", "3000u", 3},
        {"milli", "250m", 250},
        {"kilo", "2k", 2000 * UNIT},
        {"mega", "2M", 2000000 * UNIT},
        {"giga", "2G", 2000000000 * UNIT},
        {"tera", "2T", 2000000000000 * UNIT},
        {"peta", "1P", 1000000000000000 * UNIT},
        {"exa", "0.001E", 1000000000000000 * UNIT},
        {"kibi", "2Ki", 2048 * UNIT},
        {"mebi", "1Mi", UNIT << 20},
        {"a fraction of a gibi", "1.5Gi", 3 * UNIT << 29},
        {"tebi", "1Ti", UNIT << 40},
        {"pebi, which is the limit", "1Pi", UNIT << 50},
        {"exbi", "0.0009765625Ei", UNIT << 50},
        {"a binary fraction need not be whole", "0.1Ki", 102400},
        {"an exponent", "12e3", 12000 * UNIT},
        {"E with digits is an exponent, not exa", "1E3", 1000 * UNIT},
        {"a signed exponent", "1e+2", 100 * UNIT},
        {"a negative exponent", "15e-1", 1500},
        {"less than a thousandth rounds up", "1n", 1},
        {"so does any remainder", "1.0001", 1001},
        {"however far down it is", "1.000000000000000000000000001", 1001},
        {"but trailing zeros are no remainder", "1.000000000000000000000000000", UNIT},
        {"many digits may be scaled down", "1000000000000000000000000e-24", UNIT},
        {"a vanishing amount is still some", "1e-2000000000", 1},
        {"zero stays zero under any exponent", "0e2000000000", 0},
        {"one unit over the limit saturates", "1125899906842625", TOO_LARGE},
        {"so does a huge suffix", "9999999999999999999Ei", TOO_LARGE},
        {"so does a huge exponent", "1e2000000000", TOO_LARGE},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct error err;
        int64_t milli;
        if (expect_true(bench, rows[i].rule,
                        quantity_parse_milli(str_of(rows[i].text), &milli, &err)))
            expect_int(bench, rows[i].rule, milli, rows[i].want);
    }
}

static void test_invalid_quantities(struct bench *bench)
{
    static const struct {
        const char *rule, *text, *want;
    } rows[] = {
        {"empty text", "", "\"\" is not a quantity..."},
        {"a word", "lots", "\"lots\" is not a quantity..."},
        {"an unknown suffix", "2x", "\"2x\" is not a quantity..."},
        {"kilo is lower case", "1K", "\"1K\" is not a quantity..."},
        {"kibi is not", "1ki", "...did you mean 1Ki?"},
        {"there is no B for bytes", "512MB", "...did you mean 512Mi?"},
        {"no space before the suffix", "4 Gi", "...did you mean 4Gi?"},
        {"two points", "1.2.3", "...is not a quantity..."},
        {"two signs", "+-1", "...is not a quantity..."},
        {"an exponent needs digits", "1e", "...is not a quantity..."},
        {"an exponent is whole", "1e1.5", "...is not a quantity..."},
        {"an exponent takes no suffix", "1e3Mi", "...is not a quantity..."},
        {"hexadecimal", "0x10", "...is not a quantity..."},
        {"a negative amount", "-100m", "\"-100m\" must not be negative"},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct error err;
        int64_t milli;
        const bool ok = quantity_parse_milli(str_of(rows[i].text), &milli, &err);
        expect_text(bench, rows[i].rule, ok ? "accepted" : err.message, rows[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_valid_quantities),
        TEST(test_invalid_quantities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
