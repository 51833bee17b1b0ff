#include "discovery/rooted_path.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"

enum {
    MAX_LINKS = 40 /* as in Linux */
};

static bool fits(int len)
{
    if (len >= PATH_MAX)
        errno = ENAMETOOLONG;
    return len < PATH_MAX;
}

/* openat2 does this in the kernel, but only from Linux 5.6 on. */
bool rooted_path(const char *root, const char *path, char resolved[static PATH_MAX])
{
    char pending[PATH_MAX], target[PATH_MAX];
    if (!fits(snprintf(resolved, PATH_MAX, "%s", root ? root : path)))
        return false;
    if (!root)
        return true;

    const size_t floor = strlen(root);
    size_t len = floor;
    unsigned links = 0;
    for (struct str rest = str_of(path); rest.len;) {
        const struct str part = str_cut(&rest, '/');
        if (str_is(part, ".."))
            while (len > floor && resolved[--len] != '/')
                continue;
        if (!part.len || str_among(part, ". .."))
            continue;
        if (!fits((int)len + snprintf(resolved + len, PATH_MAX - len, "/%.*s", STR_ARG(part))))
            return false;
        const ssize_t size = readlink(resolved, target, sizeof target - 1);
        if (size < 0 && errno != EINVAL)
            return false;
        if (size < 0) {
            len += part.len + 1;
            continue;
        }
        if (++links > MAX_LINKS) {
            errno = ELOOP;
            return false;
        }
        if (!fits((int)size + snprintf(target + size, PATH_MAX - size, "/%.*s", STR_ARG(rest))))
            return false;
        rest = str_of(memcpy(pending, target, strlen(target) + 1));
        if (target[0] == '/')
            len = floor;
    }
    resolved[len] = '\0';
    return true;
}
