#include "cli/inputs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct reader {
    struct document_sink sink;
    size_t documents; /* top-level ones, empty lists included */
    size_t objects;
    struct error *err;
    struct arena arena;
    struct interner folders; /* by device and inode, so that links cannot make a loop */
};

static bool is_manifest_name(const char *name)
{
    static const char *const endings[] = {".json", ".jsonl", ".ndjson", ".yaml", ".yml"};
    const size_t len = strlen(name) - (str_ends_with(str_of(name), ".gz") ? strlen(".gz") : 0);
    for (size_t i = 0; i < ARRAY_LEN(endings); i++)
        if (len > strlen(endings[i]) &&
            strncasecmp(name + len - strlen(endings[i]), endings[i], strlen(endings[i])) == 0)
            return true;
    return false;
}

static bool accept(void *context, const struct document *document, struct error *err)
{
    struct reader *reader = context;
    reader->objects++;
    return reader->sink.accept(reader->sink.context, document, err);
}

static bool read_stream(struct reader *reader, int fd)
{
    size_t documents;
    const bool ok = read_documents(fd, (struct document_sink){accept, reader, reader->sink.threads},
                                   &documents, reader->err);
    reader->documents += documents;
    return ok;
}

static bool read_file(struct reader *reader, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(reader->err, path);
    const bool ok = read_stream(reader, fd);
    close(fd);
    return ok || error_prefix(reader->err, "%s", path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool read_path(struct reader *reader, const char *path, bool was_named);

static bool is_chart(struct reader *reader, const char *path)
{
    return access(arena_format(&reader->arena, "%s/Chart.yaml", path), F_OK) == 0;
}

static bool read_folder(struct reader *reader, const char *path)
{
    if (is_chart(reader, path)) {
        error_set(reader->err, "this is a Helm chart: pipe the output of helm template to -f -");
        return error_prefix(reader->err, "%s", path);
    }
    struct dirent **entries;
    const int count = scandir(path, &entries, is_visible, compare_entries);
    bool ok = true;
    if (count < 0)
        return error_from_errno(reader->err, path);
    for (int i = 0; i < count; i++) {
        ok = ok && read_path(reader,
                             arena_format(&reader->arena, "%s%s%s", path,
                                          str_ends_with(str_of(path), "/") ? "" : "/",
                                          entries[i]->d_name),
                             false);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool read_path(struct reader *reader, const char *path, bool was_named)
{
    const bool wanted = was_named || is_manifest_name(path);
    struct stat status;
    uint32_t id;
    if (stat(path, &status) != 0)
        return !wanted || error_from_errno(reader->err, path);
    /* YAML may be empty, and JSON may not. */
    if (!was_named && S_ISREG(status.st_mode) && !status.st_size &&
        str_ends_with(str_of(path), ".json"))
        return error_set(reader->err, "%s: it is empty: did the command that wrote it fail?", path);
    if (!S_ISDIR(status.st_mode))
        return !wanted || read_file(reader, path);
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    return !(intern_new(&reader->folders, identity, sizeof identity, &id) || was_named) ||
           read_folder(reader, path);
}

static bool read_named(struct reader *reader, const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const size_t before = reader->documents;
    const char *name = is_stdin ? "standard input" : path;
    if (is_stdin && !read_stream(reader, STDIN_FILENO))
        return error_prefix(reader->err, "%s", name);
    if (!is_stdin && !read_path(reader, path, true))
        return false;
    if (reader->documents > before)
        return true;
    error_set(reader->err, is_stdin ? "it is empty: did the command before the pipe fail?"
                                    : "it holds no JSON or YAML objects");
    return error_prefix(reader->err, "%s", name);
}

bool read_paths(word_vec paths, struct document_sink sink, struct error *err)
{
    struct reader reader = {.sink = sink, .err = err};
    bool ok = true;
    reader.folders.arena = &reader.arena;
    EACH (path, paths)
        ok = ok && read_named(&reader, *path);
    arena_free(&reader.arena);
    return ok && (reader.objects || error_set(err, "the input holds only empty lists"));
}

bool read_inputs(struct loader loader, word_vec paths, struct error *err)
{
    const bool ok = read_paths(paths, loader_sink(&loader), err);
    arena_free(&loader.scratch);
    return ok;
}
