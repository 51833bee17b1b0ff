/* Cron schedules. */
#include "fuzz.h"
#include "model/disruption/cron.h"

static bool is_within(uint64_t bits, int least, int most)
{
    return bits && __builtin_ctzll(bits) >= least && 63 - __builtin_clzll(bits) <= most;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int64_t now = 1767225600, day = 24 * 3600;
    struct cron cron;
    if (!cron_parse(input_text(data, size), &cron))
        return 0;
    require(is_within(cron.minutes, 0, 59) && is_within(cron.hours, 0, 23) &&
                is_within(cron.days, 1, 31) && is_within(cron.months, 1, 12) &&
                is_within(cron.weekdays, 0, 6),
            "each field has a value, and none out of range");
    require(cron_fired_within(&cron, now, 2 * day) ==
                (cron_fired_within(&cron, now, day) || cron_fired_within(&cron, now - day, day)),
            "it fired in two days if it fired in either");
    return 0;
}
