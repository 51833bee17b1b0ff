/* Times and durations as Kubernetes writes them, in seconds. */
#ifndef MODEL_TIMESTAMP_H
#define MODEL_TIMESTAMP_H

#include "base/str.h"

/* RFC 3339 to Unix time. Fractions of a second are dropped. */
MUST_USE bool timestamp_parse(struct str text, int64_t *seconds);

#endif
