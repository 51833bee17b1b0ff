#include "catalog/sheet.h"

#include <csv.h>

#define NO_BREAK_SPACE "\xc2\xa0"

struct builder {
    struct arena *arena;
    struct sheet sheet;
    struct sheet_row row; /* its line is 0 between rows */
};

static void add_cell(void *bytes, size_t len, void *context)
{
    struct builder *builder = context;
    struct str cell = str_trim_space((struct str){len ? bytes : "", len});
    while (str_ends_with(cell, NO_BREAK_SPACE))
        cell = str_trim_space((struct str){cell.at, cell.len - 2});
    while (str_starts_with(cell, NO_BREAK_SPACE))
        cell = str_trim_space((struct str){cell.at + 2, cell.len - 2});
    PUSH(builder->arena, builder->row.cells,
         (struct str){str_chars(builder->arena, cell), cell.len});
}

static void end_row(int terminator, void *context)
{
    struct builder *builder = context;
    (void)terminator;
    while (builder->row.cells.len && !LAST(builder->row.cells).len)
        builder->row.cells.len--;
    if (builder->row.cells.len)
        PUSH(builder->arena, builder->sheet.rows, builder->row);
    builder->row = (struct sheet_row){0};
}

/* libcsv's own would take a tab for padding even where it is the delimiter. */
static int is_padding(unsigned char c)
{
    return c == ' ';
}

struct sheet sheet_parse(struct arena *arena, struct str text, char delimiter, size_t most_rows)
{
    struct builder builder = {.arena = arena};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_padding);
    csv_set_realloc_func(&parser, heap_resize);
    /* A line at a time, as libcsv counts none. */
    for (uint32_t line = 1; text.len && builder.sheet.rows.len < most_rows; line++) {
        size_t len = 0;
        while (len < text.len && text.at[len] != '\r' && text.at[len] != '\n')
            len++;
        builder.row.line = builder.row.line ? builder.row.line : line;
        csv_parse(&parser, text.at, len, add_cell, end_row, &builder);
        csv_parse(&parser, "\n", 1, add_cell, end_row, &builder);
        text = (struct str){text.at + len, text.len - len};
        len = str_starts_with(text, "\r\n") ? 2 : text.len > 0;
        text = (struct str){text.at + len, text.len - len};
    }
    csv_free(&parser);
    builder.sheet.unclosed_line = builder.row.line;
    return builder.sheet;
}
