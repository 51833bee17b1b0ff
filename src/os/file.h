/* Small files, read whole. */
#ifndef OS_FILE_H
#define OS_FILE_H

#include "base/error.h"
#include "base/str.h"

enum {
    MAX_SMALL_FILE = 16 * 1024 * 1024
};

/* `contents` is followed by a NUL. A failure leaves its cause in errno too. */
MUST_USE bool fd_read(struct arena *arena, int fd, struct str *contents, struct error *err);
MUST_USE bool file_read(struct arena *arena, const char *path, struct str *contents,
                        struct error *err);

#endif
