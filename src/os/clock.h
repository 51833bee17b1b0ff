/* The system's clocks. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include "base/arena.h"

/* Seconds from some fixed instant. It never steps, and runs on while the process is frozen. */
double clock_seconds(void);

/* The time of day in RFC 3339, to microseconds. */
const char *clock_stamp(struct arena *arena);

/* Doubles from `least` to `most` with the number of failures, and is spread by up to a quarter. */
double backoff_seconds(unsigned failures, double least, double most);

/* `len` lower-case letters and digits that spell no word. */
const char *random_suffix(struct arena *arena, size_t len);

#endif
