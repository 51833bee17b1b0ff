/* Reads one feature from a host's files. What cannot be read becomes a warning, and marks the
 * feature as partial. Results live in the inventory's arena. */
#ifndef DISCOVERY_PROBE_H
#define DISCOVERY_PROBE_H

#include <sys/stat.h>

#include "discovery/inventory.h"

struct probe {
    struct inventory *inventory;
    struct arena *arena;
    const char *root; /* NULL for the process's own */
    struct found_feature *feature;
};

enum presence {
    /* Its absence is an answer, unless all of /sys or /proc is missing. So is a driver's saying
     * that it has no such value. */
    MAY_BE_ABSENT,
    MUST_EXIST,
};

typedef VEC(const char *) name_vec;

/* Adds a feature, which the calls that follow are about. */
void probe_begin(struct probe *probe, enum feature_form form, const char *name);

/* Only the second marks the feature as partial. */
void probe_warn(struct probe *probe, const char *format, ...) PRINTF_LIKE(2, 3);
void probe_fail(struct probe *probe, const char *path, const char *cause);

const char *probe_path(const struct probe *probe, const char *folder, const char *name);

/* Follows links. `status` may be NULL. */
bool probe_exists(struct probe *probe, const char *path, struct stat *status);

/* The names in a folder in byte order, without those that begin with a dot. */
name_vec probe_list(struct probe *probe, const char *path, enum presence presence);

/* The text of a file without white space around it, or NULL. */
const char *probe_read(struct probe *probe, const char *path, enum presence presence);

/* A file that may be gzipped, in UTF-16 or begin with a byte order mark. */
MUST_USE bool probe_decode(struct probe *probe, const char *path, size_t limit, struct str *text);

/* False if the file is absent or holds no integer. */
MUST_USE bool probe_number(struct probe *probe, const char *path, enum presence presence,
                           int64_t *number);

/* Adds to `set` each of the space-separated `files` that `folder` has, under that name. */
void probe_collect(struct probe *probe, element_set *set, const char *folder, const char *files);

/* Each adds to the feature. A NULL value adds nothing. */
void probe_put(struct probe *probe, const char *name, const char *value);
void probe_put_bool(struct probe *probe, const char *name, bool truth);
void probe_put_number(struct probe *probe, const char *name, int64_t number);
void probe_put_flag(struct probe *probe, struct str name);

/* Adds an instance that has only a "name". The pointer is good until the next is added. */
element_set *probe_add_named(struct probe *probe, const char *name);

#endif
