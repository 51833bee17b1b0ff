/* A window of UTF-8 text over a file that may be gzipped or in UTF-16. */
#ifndef DOC_SOURCE_H
#define DOC_SOURCE_H

#include "base/error.h"
#include "base/str.h"

struct source_decoder;

/* The unread text is `bytes[at..len)`. JSON_PADDING more bytes are readable. */
struct source {
    char *bytes;
    size_t at;
    size_t len;
    size_t cap;
    uint64_t lines_dropped; /* line feeds in the text that has left the window */
    size_t counted;         /* so far into the window... */
    uint64_t lines_counted; /* ...there are this many more */
    bool failed;
    struct error error;
    struct source_decoder *decoder;
};

/* Reads from a duplicate of `fd`. Must be closed even if `failed` is set. */
void source_open(struct source *source, int fd);
void source_close(struct source *source);

/* Drops what is before `at` and reads on. False at the end, or once `failed` is set. */
bool source_refill(struct source *source);

/* The byte `ahead` of `at`, or -1 past the end. May move the window. */
int source_peek(struct source *source, size_t ahead);

void source_skip_byte_order_mark(struct source *source);

/* The line that `at` is on, from 1. */
uint64_t source_line(struct source *source);

/* The line that the byte `back` before `at` is on, or 0 if that has left the window. */
uint64_t source_line_before(const struct source *source, size_t back);

/* As much of a line as the window holds. */
struct str source_line_text(const struct source *source, uint64_t line);

/* Moves past the next `marker`. False if the text ends first. */
bool source_skip_past(struct source *source, struct str marker);

#endif
