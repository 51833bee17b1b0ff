#include "discovery/probe.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "discovery/rooted_path.h"
#include "doc/source.h"
#include "os/file.h"

void probe_begin(struct probe *probe, enum feature_form form, const char *name)
{
    probe->feature = inventory_add(probe->inventory, form, name);
}

void probe_warn(struct probe *probe, const char *format, ...)
{
    struct text text = {.arena = probe->arena};
    va_list args;
    va_start(args, format);
    text_format(&text, "%s: ", probe->feature->name);
    text_vformat(&text, format, args);
    va_end(args);
    PUSH(probe->arena, probe->inventory->warnings, text_chars(&text));
}

void probe_fail(struct probe *probe, const char *path, const char *cause)
{
    probe_warn(probe, "%s%s: %s", probe->root ? probe->root : "", path, cause);
    probe->feature->is_partial = true;
}

const char *probe_path(const struct probe *probe, const char *folder, const char *name)
{
    return arena_format(probe->arena, "%s/%s", folder, name);
}

static DIR *open_folder(const struct probe *probe, const char *path)
{
    char resolved[PATH_MAX];
    return rooted_path(probe->root, path, resolved) ? opendir(resolved) : NULL;
}

/* NULL at the end, with errno 0 unless that came early. */
static const char *next_name(DIR *folder)
{
    const struct dirent *entry;
    errno = 0;
    while ((entry = readdir(folder)) && entry->d_name[0] == '.')
        continue;
    return entry ? entry->d_name : NULL;
}

/* Without this, a lost mount would look like a machine that has lost its hardware. */
static void check_mount(struct probe *probe, const char *path)
{
    const char *mount = str_starts_with(str_of(path), "/sys/")    ? "/sys"
                        : str_starts_with(str_of(path), "/proc/") ? "/proc"
                                                                  : NULL;
    if (!mount || probe->feature->is_partial)
        return;
    DIR *folder = open_folder(probe, mount);
    if (!folder || !next_name(folder))
        probe_fail(probe, mount, "nothing is mounted there");
    if (folder)
        closedir(folder);
}

static void note_miss(struct probe *probe, const char *path, enum presence presence, int cause)
{
    /* A link that is down has no speed, and says so with one of the last three. */
    const bool is_absent = cause == ENOENT || cause == ENOTDIR || cause == EINVAL ||
                           cause == EOPNOTSUPP || cause == ENODEV;
    if (is_absent && presence == MAY_BE_ABSENT)
        check_mount(probe, path);
    else
        probe_fail(probe, path, strerror(cause));
}

bool probe_exists(struct probe *probe, const char *path, struct stat *status)
{
    char resolved[PATH_MAX];
    struct stat unused;
    if (rooted_path(probe->root, path, resolved) && stat(resolved, status ? status : &unused) == 0)
        return true;
    note_miss(probe, path, MAY_BE_ABSENT, errno);
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

name_vec probe_list(struct probe *probe, const char *path, enum presence presence)
{
    name_vec names = {0};
    DIR *folder = open_folder(probe, path);
    if (!folder) {
        note_miss(probe, path, errno == ENOENT ? presence : MUST_EXIST, errno);
        return names;
    }
    for (const char *name; (name = next_name(folder));)
        PUSH(probe->arena, names, str_chars(probe->arena, str_of(name)));
    if (errno)
        probe_fail(probe, path, strerror(errno));
    closedir(folder);
    SORT(names, compare_names);
    return names;
}

/* Opens only regular files: a pipe or a device could block, or never end. */
static int open_file(struct probe *probe, const char *path, enum presence presence)
{
    char resolved[PATH_MAX];
    struct stat status;
    const bool exists = rooted_path(probe->root, path, resolved) && stat(resolved, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        probe_fail(probe, path, "not a regular file");
        return -1;
    }
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | (probe->root ? O_NOFOLLOW : 0);
    const int fd = exists ? open(resolved, flags) : -1;
    if (fd < 0)
        note_miss(probe, path, presence, errno);
    return fd;
}

const char *probe_read(struct probe *probe, const char *path, enum presence presence)
{
    struct error err;
    struct str contents;
    const int fd = open_file(probe, path, presence);
    if (fd < 0)
        return NULL;
    const bool ok = fd_read(probe->arena, fd, &contents, &err);
    if (!ok)
        note_miss(probe, path, presence, errno);
    close(fd);
    return ok ? str_chars(probe->arena, str_trim_space(contents)) : NULL;
}

bool probe_decode(struct probe *probe, const char *path, size_t limit, struct str *text)
{
    struct source source;
    const int fd = open_file(probe, path, MUST_EXIST);
    if (fd < 0)
        return false;
    source_open(&source, fd);
    close(fd);
    while (source.len <= limit && source_refill(&source))
        continue;
    const bool ok = !source.failed && source.len <= limit;
    if (ok) {
        const struct str all = {source.bytes, source.len};
        const size_t mark = str_starts_with(all, "\xef\xbb\xbf") ? 3 : 0;
        text->len = all.len - mark;
        text->at = str_chars(probe->arena, (struct str){all.at + mark, text->len});
    } else {
        probe_fail(probe, path,
                   source.failed ? source.error.message
                                 : arena_format(probe->arena, "larger than %zu bytes", limit));
    }
    source_close(&source);
    return ok;
}

bool probe_number(struct probe *probe, const char *path, enum presence presence, int64_t *number)
{
    const char *text = probe_read(probe, path, presence);
    if (text && str_to_int(str_of(text), number))
        return true;
    if (text)
        probe_fail(probe, path, arena_format(probe->arena, "\"%.80s\" is not an integer", text));
    return false;
}

void probe_collect(struct probe *probe, element_set *set, const char *folder, const char *files)
{
    for (struct str rest = str_of(files); rest.len;) {
        const struct str file = str_cut(&rest, ' ');
        const char *path = arena_format(probe->arena, "%s/%.*s", folder, STR_ARG(file));
        const char *value = probe_read(probe, path, MAY_BE_ABSENT);
        if (value)
            element_put(probe->arena, set, file, str_of(value));
    }
}

void probe_put(struct probe *probe, const char *name, const char *value)
{
    if (value)
        element_put(probe->arena, &probe->feature->elements, str_of(name), str_of(value));
}

void probe_put_bool(struct probe *probe, const char *name, bool truth)
{
    /* The evidence may be in what could not be read. */
    if (truth || !probe->feature->is_partial)
        probe_put(probe, name, truth ? "true" : "false");
}

void probe_put_number(struct probe *probe, const char *name, int64_t number)
{
    probe_put(probe, name, arena_format(probe->arena, "%" PRId64, number));
}

void probe_put_flag(struct probe *probe, struct str name)
{
    element_put(probe->arena, &probe->feature->elements, name, STR(""));
}

element_set *probe_add_named(struct probe *probe, const char *name)
{
    element_set instance = {0};
    element_put(probe->arena, &instance, STR("name"), str_of(name));
    PUSH(probe->arena, probe->feature->instances, instance);
    return &LAST(probe->feature->instances);
}
