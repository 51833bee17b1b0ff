/* An error gathers context on its way up; only a command prints it. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/macros.h"

struct error {
    char message[1024];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* "`path`: " and what errno says. Returns false. */
bool error_from_errno(struct error *err, const char *path);

#endif
