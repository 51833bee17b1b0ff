/* Timestamps and durations. */
#include "base/timestamp.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct str text = input_text(data, size);
    int64_t seconds;
    if (timestamp_parse(text, &seconds)) {
        struct arena arena = {0};
        const char *shown = timestamp_format(&arena, seconds);
        require(!str_ends_with(text, "Z") ||
                    memcmp(shown, text.at, strlen("0000-00-00T00:00:00")) == 0,
                "a time in UTC is shown as it was given");
        arena_free(&arena);
    }
    if (duration_parse(text, &seconds))
        require(seconds >= 0 && time_after(LONG_AGO, seconds) < 0,
                "a duration is not negative, and is safe to add");
    return 0;
}
