/* Budget schedules, as Karpenter's cron library reads them. */
#include "model/disruption/cron.h"
#include "support/bench.h"

static void test_schedules(struct bench *bench)
{
    static const struct {
        const char *rule, *schedule, *want;
    } rows[] = {
        {"a shorthand", "@daily", "fires"},
        {"another minute", "30 * * * *", "rests"},
        {"names, in any case", "0 0 * JAN mon-fri", "fires"},
        {"a step counts from the start of its range", "0 0 2/2 * *", "rests"},
        {"of two day fields, one is enough", "0 0 15 * thu", "fires"},
        {"unless the other is a star", "0 0 15 * *", "rests"},
        {"a step of 1 leaves a star a star", "0 0 15 * */1", "rests"},
        {"a longer step does not", "0 0 15 * */2", "fires"},
        {"a day that never comes", "0 0 31 2 *", "rests"},
        {"the largest step", "0/9223372036854775807 * * * *", "fires"},
        {"a step of 0", "*/0 * * * *", "refused"},
        {"a range that runs backwards", "5-1 * * * *", "refused"},
        {"there is no weekday 7", "0 0 * * 7", "refused"},
        {"four fields", "0 0 * *", "refused"},
        {"six fields", "0 0 0 * * *", "refused"},
    };
    const int64_t thursday = 1767225600; /* 2026-01-01T00:00:00Z */
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct cron cron;
        const char *got = "refused";
        if (cron_parse(str_of(rows[i].schedule), &cron))
            got = cron_fired_within(&cron, thursday, 60) ? "fires" : "rests";
        expect_text(bench, rows[i].rule, got, rows[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(test_schedules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
