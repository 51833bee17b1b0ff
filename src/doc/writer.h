/* Writes JSON or YAML through the same calls. Strings stay text, whatever bytes they hold. */
#ifndef DOC_WRITER_H
#define DOC_WRITER_H

#include <stdio.h>

#include "base/str.h"

enum writer_format {
    WRITE_JSON,
    WRITE_YAML,
};

enum {
    WRITER_MAX_DEPTH = 16
};

/* Zero it and set `out` and `format`. */
struct writer {
    FILE *out;
    enum writer_format format;
    bool is_in_html; /* escapes "<" too, so that no string can end a script element */
    int depth;
    struct writer_level {
        bool is_list;
        bool one_line;
        bool has_children;
    } levels[WRITER_MAX_DEPTH];
};

/* `key` is NULL at the top and within a list. A row is a map written on one line. */
void write_map(struct writer *writer, const char *key);
void write_row(struct writer *writer, const char *key);
void write_list(struct writer *writer, const char *key);
void write_end(struct writer *writer);

/* NULL is written as null. */
void write_string(struct writer *writer, const char *key, const char *chars);
void write_int(struct writer *writer, const char *key, int64_t number);
void write_bool(struct writer *writer, const char *key, bool truth);

/* To nine decimals at most, and never with an exponent. */
void write_decimal(struct writer *writer, const char *key, double number);

#endif
