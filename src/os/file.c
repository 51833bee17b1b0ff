#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool fd_read(struct arena *arena, int fd, struct str *contents, struct error *err)
{
    struct text text = {.arena = arena};
    char chunk[16384];
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) != 0;) {
        if (count < 0 && errno == EINTR)
            continue;
        if (count > 0 && text.len + (size_t)count > MAX_SMALL_FILE)
            errno = EFBIG;
        if (count < 0 || text.len + (size_t)count > MAX_SMALL_FILE)
            return error_set(err, "%s", strerror(errno));
        text_add(&text, (struct str){chunk, (size_t)count});
    }
    *contents = (struct str){text_chars(&text), text.len};
    return true;
}

bool file_read(struct arena *arena, const char *path, struct str *contents, struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok =
        fd < 0 ? error_set(err, "%s", strerror(errno)) : fd_read(arena, fd, contents, err);
    const int cause = errno;
    if (fd >= 0)
        close(fd);
    if (!ok)
        error_prefix(err, "%s", path);
    errno = cause;
    return ok;
}
