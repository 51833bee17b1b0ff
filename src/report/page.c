#include "report/page.h"

#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"

static void put_line(const struct page *page, enum tone tone, size_t indent, struct str printable)
{
    static const char *const codes[] = {
        [TONE_HEADING] = "1", [TONE_GOOD] = "32", [TONE_BAD] = "31", [TONE_FAINT] = "2"};
    if (page->colour && tone != TONE_PLAIN)
        fprintf(page->out, "%*s\033[%sm%.*s\033[0m\n", (int)indent, "", codes[tone],
                STR_ARG(printable));
    else
        fprintf(page->out, "%*s%.*s\n", (int)indent, "", STR_ARG(printable));
}

void page_line(struct page *page, enum tone tone, const char *format, ...)
{
    const struct arena_point mark = arena_mark(&page->arena);
    struct text text = {.arena = &page->arena};
    va_list args;
    va_start(args, format);
    text_vformat(&text, format, args);
    va_end(args);
    put_line(page, tone, 0, str_of(utf8_printable(&page->arena, text_chars(&text))));
    arena_rewind(&page->arena, mark);
}

void page_blank(struct page *page)
{
    putc('\n', page->out);
}

void page_wrap(struct page *page, enum tone tone, size_t indent, const char *chars)
{
    const size_t room = page->width - MIN(indent, page->width / 2);
    for (struct str rest = str_of(utf8_printable(&page->arena, chars)); rest.len;) {
        size_t len = rest.len;
        if (len > room) {
            const char *space = memrchr(rest.at, ' ', room + 1);
            len = space && space > rest.at ? (size_t)(space - rest.at)
                                           : 1 + strcspn(rest.at + 1, " ");
        }
        put_line(page, tone, indent, (struct str){rest.at, len});
        len += len < rest.len;
        rest = (struct str){rest.at + len, rest.len - len};
    }
}

void grid_add(struct grid *grid, const char *const *cells)
{
    struct arena *arena = &grid->page->arena;
    for (size_t column = 0; grid->layout[column]; column++)
        PUSH(arena, grid->cells, utf8_printable(arena, cells[column]));
}

static size_t width_of(const char *chars)
{
    size_t width = 0;
    for (struct str rest = str_of(chars); rest.len; width++)
        utf8_take(&rest);
    return width;
}

void grid_print(const struct grid *grid, size_t indent)
{
    struct page *page = grid->page;
    const size_t columns = strlen(grid->layout);
    size_t *widths = NEW_ARRAY(&page->arena, size_t, columns);
    struct text line = {.arena = &page->arena};
    for (size_t row = 0; columns && row < grid->cells.len; row += columns)
        for (size_t column = 0; column < columns; column++)
            widths[column] = MAX(widths[column], width_of(grid->cells.at[row + column]));
    for (size_t row = 0; columns && row < grid->cells.len; row += columns) {
        line.len = 0;
        for (size_t column = 0; column < columns; column++) {
            const char *cell = grid->cells.at[row + column];
            const int gap = (int)(widths[column] - width_of(cell));
            const bool right = grid->layout[column] == 'r';
            text_format(&line, "%*s%s%*s  ", right ? gap : 0, "", cell, right ? 0 : gap, "");
        }
        while (line.len && line.at[line.len - 1] == ' ')
            line.len--;
        put_line(page, row ? TONE_PLAIN : TONE_FAINT, indent, (struct str){line.at, line.len});
    }
}

const char *format_count(struct arena *arena, uint64_t count)
{
    if (count < 1000)
        return arena_format(arena, "%" PRIu64, count);
    return arena_format(arena, "%s,%03" PRIu64, format_count(arena, count / 1000), count % 1000);
}

const char *format_many(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_format(arena, "%s %s%s", format_count(arena, count), noun, plural(count));
}

const char *format_dollars(struct arena *arena, double dollars)
{
    const char *sign = dollars < 0 ? "-" : "";
    const uint64_t cents = (uint64_t)llround(fabs(dollars) * 100),
                   fine = (uint64_t)llround(fabs(dollars) * 10000);
    if (fine < 10000 && fine % 100)
        return fine % 10 ? arena_format(arena, "%s$0.%04" PRIu64, sign, fine)
                         : arena_format(arena, "%s$0.%03" PRIu64, sign, fine / 10);
    return arena_format(arena, "%s$%s.%02" PRIu64, sign, format_count(arena, cents / 100),
                        cents % 100);
}
