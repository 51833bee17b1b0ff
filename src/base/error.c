#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
    const struct error inner = *err;
    va_list args;
    va_start(args, format);
    /* Half at most, so that a long name never crowds out the cause. */
    vsnprintf(err->message, sizeof err->message / 2, format, args);
    va_end(args);
    const size_t used = strlen(err->message), room = sizeof err->message - used;
    snprintf(err->message + used, room, ": %.*s", (int)room - 3, inner.message);
    return false;
}

bool error_from_errno(struct error *err, const char *path)
{
    error_set(err, "%s", strerror(errno));
    return error_prefix(err, "%s", path);
}
