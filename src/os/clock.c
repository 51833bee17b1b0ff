#include "os/clock.h"

#include <time.h>

#include "base/str.h"

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

const char *clock_stamp(struct arena *arena)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    return arena_format(arena, "%s.%06ldZ", seconds, now.tv_nsec / 1000);
}
