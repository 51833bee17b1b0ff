/* Times and durations as Kubernetes writes them, in seconds. */
#ifndef BASE_TIMESTAMP_H
#define BASE_TIMESTAMP_H

#include "base/str.h"

/* RFC 3339 to Unix time. Fractions of a second are dropped. */
MUST_USE bool timestamp_parse(struct str text, int64_t *seconds);

/* Later than every time, and longer than every duration. */
#define FOREVER INT64_MAX

/* The creation time of an object that has none: younger than any other. */
#define NOT_CREATED FOREVER

/* Earlier than every time, and still safe to add a duration to. */
#define LONG_AGO (INT64_MIN / 2)

/* Runs of a number and a unit, such as "1h30m", as Go reads them. Rounds down to seconds. */
MUST_USE bool duration_parse(struct str text, int64_t *seconds);
MUST_USE bool duration_parse_exact(struct str text, double *seconds);

/* FOREVER if either is. */
int64_t time_after(int64_t time, int64_t duration);

const char *timestamp_format(struct arena *arena, int64_t seconds);

#endif
