#include "catalog/import.h"

#include "catalog/json_file.h"
#include "catalog/table.h"

struct import *import_new(struct cluster *cluster, const struct import_options *options)
{
    struct import *import = NEW(&cluster->arena, struct import);
    *import = (struct import){.cluster = cluster, .arena = &cluster->arena, .options = *options};
    return import;
}

void import_free(struct import *import)
{
    arena_free(&import->scratch);
}

/* A table's title may begin with a bracket too. */
static bool is_json(struct source *source)
{
    int marks[2] = {-1, -1};
    for (size_t ahead = 0, found = 0; found < ARRAY_LEN(marks) && ahead < 4096; ahead++) {
        const int c = source_peek(source, ahead);
        if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
            marks[found++] = c;
    }
    return (marks[0] == '{' || marks[0] == '[') && (marks[1] <= 0 || strchr("\"{}[]", marks[1]));
}

bool import_read(struct import *import, int fd, const char *name, struct error *err)
{
    struct source source;
    import->file = str_chars(import->arena, str_of(name));
    source_open(&source, fd);
    source_skip_byte_order_mark(&source);
    bool ok = source_peek(&source, 0) < 0
                  ? error_set(err, "it is empty: did the command that wrote it fail?")
              : is_json(&source) ? json_file_read(import, &source, err)
                                 : table_read(import, &source, err);
    if (source.failed) {
        *err = source.error;
        ok = false;
    }
    source_close(&source);
    arena_reset(&import->scratch);
    return ok || error_prefix(err, "%s", name);
}
