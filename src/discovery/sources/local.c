/* Feature files, which other programs on the node write. */
#include "base/interner.h"
#include "base/names.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "discovery/labels.h"
#include "discovery/sources/sources.h"

enum {
    MAX_FEATURE_FILE = 65536,
    MAX_LINE_WARNINGS = 10, /* for one file */
};

struct feature_file {
    struct probe *probe;
    const char *path;
    size_t line;
    unsigned faults;
    int64_t now;
    int64_t expiry;
    bool skips_label; /* these two govern the next entry */
    bool skips_feature;
    element_set labels;
    element_set features;
};

static void complain(struct feature_file *file, struct str text, const char *problem)
{
    const char *root = file->probe->root;
    if (file->faults++ < MAX_LINE_WARNINGS)
        probe_warn(file->probe, "%s%s:%zu: \"%.*s\" %s", root ? root : "", file->path, file->line,
                   STR_BRIEF(text), problem);
}

static void read_directive(struct feature_file *file, struct str directive)
{
    const struct str name = str_cut(&directive, '=');
    int64_t expiry;
    if (str_is(name, "no-label"))
        file->skips_label = true;
    else if (str_is(name, "no-feature"))
        file->skips_feature = true;
    else if (!str_is(name, "expiry-time"))
        complain(file, name, "is not a directive: use expiry-time, no-label or no-feature");
    else if (timestamp_parse(str_trim_space(directive), &expiry))
        file->expiry = expiry;
    else
        complain(file, directive, "is not a time such as 2030-01-31T12:00:00Z, and is ignored");
}

static bool is_text(struct str line)
{
    while (line.len) {
        const uint32_t code = utf8_take(&line);
        if (!code || code == UTF8_INVALID)
            return false;
    }
    return true;
}

/* A withheld entry also withdraws an earlier one of the same file. */
static void record(struct arena *arena, element_set *set, bool is_withheld, struct str name,
                   struct str value)
{
    if (is_withheld)
        element_remove(set, str_chars(arena, name));
    else
        element_put(arena, set, name, value);
}

static bool can_be_label(struct str name, struct str value)
{
    if (memchr(name.at, '/', name.len))
        str_cut(&name, '/');
    return name.len && is_label_value(name) && is_label_value(value);
}

static void read_entry(struct feature_file *file, struct str line)
{
    struct str rest = line;
    const struct str name = str_cut(&rest, '=');
    const struct str value = name.len == line.len ? STR("true") : rest;
    if (!is_text(line)) {
        complain(file, line, "is not UTF-8 text, and is skipped");
    } else if (!name.len) {
        complain(file, line, "has no name, and is skipped");
    } else if (file->expiry >= file->now) {
        if (!file->skips_label && !can_be_label(name, value))
            complain(file, line, "is not a valid label, so only rules will see it");
        record(file->probe->arena, &file->labels, file->skips_label, name, value);
        record(file->probe->arena, &file->features, file->skips_feature, name, value);
    }
    file->skips_label = file->skips_feature = false;
}

static void read_lines(struct feature_file *file, struct str rest)
{
    const size_t mark = strlen("# +");
    const char line_end = memchr(rest.at, '\n', rest.len) ? '\n' : '\r';
    for (file->line = 1; rest.len; file->line++) {
        const struct str line = str_trim_space(str_cut(&rest, line_end));
        if (str_starts_with(line, "# +"))
            read_directive(file, (struct str){line.at + mark, line.len - mark});
        else if (line.len && line.at[0] != '#')
            read_entry(file, line);
    }
}

static struct probe begin(struct inventory *inventory, const struct host *host)
{
    struct probe probe = {.inventory = inventory,
                          .arena = inventory->arena,
                          .root = host->features_dir ? NULL : host->root};
    probe_begin(&probe, FORM_ATTRIBUTES, "local.feature");
    return probe;
}

static const char *folder_of(const struct host *host)
{
    return host->features_dir ? host->features_dir
                              : "/etc/kubernetes/node-feature-discovery/features.d";
}

void discover_local(struct inventory *inventory, const struct host *host, int64_t now)
{
    struct probe probe = begin(inventory, host);
    struct found_feature *labels = inventory_add(inventory, FORM_ATTRIBUTES, "local.label");
    const name_vec names =
        probe_list(&probe, folder_of(host), host->features_dir ? MUST_EXIST : MAY_BE_ABSENT);
    /* Backwards, because the later file wins. */
    for (size_t i = names.len; i-- > 0;) {
        struct feature_file file = {.probe = &probe,
                                    .path = probe_path(&probe, folder_of(host), names.at[i]),
                                    .now = now,
                                    .expiry = FOREVER};
        struct stat status;
        struct str text;
        if (!probe_exists(&probe, file.path, &status) || !S_ISREG(status.st_mode) ||
            !probe_decode(&probe, file.path, MAX_FEATURE_FILE, &text))
            continue;
        read_lines(&file, text);
        elements_fill(probe.arena, &probe.feature->elements, &file.features);
        elements_fill(probe.arena, &labels->elements, &file.labels);
    }
    labels->is_partial = probe.feature->is_partial;
}

uint32_t local_files_stamp(const struct host *host)
{
    struct arena arena = {0};
    struct inventory scratch = {.arena = &arena};
    struct probe probe = begin(&scratch, host);
    const name_vec names = probe_list(&probe, folder_of(host), MAY_BE_ABSENT);
    uint32_t stamp = 0;
    EACH (name, names) {
        struct stat status;
        if (!probe_exists(&probe, probe_path(&probe, folder_of(host), *name), &status))
            continue;
        const uint64_t facts[] = {stamp,
                                  hash_bytes(*name, strlen(*name)),
                                  status.st_ino,
                                  (uint64_t)status.st_size,
                                  (uint64_t)status.st_ctim.tv_sec,
                                  (uint64_t)status.st_ctim.tv_nsec};
        stamp = hash_bytes((const char *)facts, sizeof facts);
    }
    arena_free(&arena);
    return stamp;
}
