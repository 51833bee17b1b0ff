/* The system's clocks. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include "base/arena.h"

/* Seconds from some fixed instant. It never steps, and runs on while the process is frozen. */
double clock_seconds(void);

/* The time of day in RFC 3339, to microseconds. */
const char *clock_stamp(struct arena *arena);

#endif
