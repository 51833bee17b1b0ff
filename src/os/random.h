/* What must differ from one process to the next: retry times and names. */
#ifndef OS_RANDOM_H
#define OS_RANDOM_H

#include "base/arena.h"

/* Doubles from `least` to `most` with the number of failures, and is spread by up to a quarter. */
double backoff_seconds(unsigned failures, double least, double most);

/* `len` lower-case letters and digits that spell no word. */
const char *random_suffix(struct arena *arena, size_t len);

#endif
