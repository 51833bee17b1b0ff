#include "os/processors.h"

#include <sched.h>
#include <stdlib.h>

#include "os/file.h"

/* Empty if it cannot be read. */
static const char *contents_of(struct arena *arena, const char *folder, const char *name)
{
    struct str contents;
    struct error ignored;
    return file_read(arena, arena_format(arena, "%s/%s", folder, name), &contents, &ignored)
               ? contents.at
               : "";
}

/* Version 2 has quota and period in one file. No limit reads "max" there, and -1 in version 1. */
static size_t limit_in(struct arena *arena, const char *folder)
{
    const char *text = contents_of(arena, folder, "cpu.max");
    if (!*text)
        text = arena_format(arena, "%s %s", contents_of(arena, folder, "cpu.cfs_quota_us"),
                            contents_of(arena, folder, "cpu.cfs_period_us"));
    char *rest;
    const long long quota = strtoll(text, &rest, 10), period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? (size_t)((quota - 1) / period + 1) : SIZE_MAX;
}

static size_t limit_along(struct arena *arena, const char *mount, struct str group)
{
    size_t least = SIZE_MAX;
    for (size_t len = 0; len <= group.len; len++) {
        if (len < group.len && group.at[len] != '/')
            continue;
        const size_t limit =
            limit_in(arena, arena_format(arena, "%s%.*s", mount, (int)len, group.at));
        least = MIN(least, limit);
    }
    return least;
}

size_t processors_allowed(const char *root)
{
    struct arena arena = {0};
    size_t least = SIZE_MAX;
    for (struct str lines = str_of(contents_of(&arena, root, "proc/self/cgroup")); lines.len;) {
        struct str group = str_cut(&lines, '\n');
        str_cut(&group, ':');
        const struct str controllers = str_cut(&group, ':');
        const size_t limit = limit_along(
            &arena, arena_format(&arena, "%s/sys/fs/cgroup/%.*s", root, STR_ARG(controllers)),
            group);
        least = MIN(least, limit);
    }
    arena_free(&arena);
    return least;
}

size_t processors_available(void)
{
    cpu_set_t set;
    const size_t allowed = processors_allowed(""),
                 present =
                     sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    return MIN(allowed, present);
}
