/* Delimited text as rows of cells. This is all that the project uses of libcsv. */
#ifndef CATALOG_SHEET_H
#define CATALOG_SHEET_H

#include "base/str.h"

struct sheet_row {
    uint32_t line;         /* that it begins on */
    VEC(struct str) cells; /* trimmed, and without the empty ones at the end */
};

struct sheet {
    VEC(struct sheet_row) rows; /* that are not empty */
    uint32_t unclosed_line;     /* of a row whose quote never ends, or 0 */
};

/* Stops after `most_rows`. */
struct sheet sheet_parse(struct arena *arena, struct str text, char delimiter, size_t most_rows);

#endif
