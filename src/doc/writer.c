#include "doc/writer.h"

#include <inttypes.h>

#include "doc/json_text.h"
#include "doc/yaml_scalar.h"

/* A JSON string, which is also a YAML one. */
static void put_quoted(const struct writer *writer, struct str rest)
{
    putc_unlocked('"', writer->out);
    while (rest.len) {
        const struct json_piece piece = json_take_piece(&rest, writer->is_in_html ? '<' : '"');
        fwrite_unlocked(piece.plain.at, 1, piece.plain.len, writer->out);
        if (piece.escape[0])
            fputs_unlocked(piece.escape, writer->out);
    }
    putc_unlocked('"', writer->out);
}

static bool is_plain_word(struct str word)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_-";
    return word.len && word.at[0] >= 'A' && strspn(word.at, letters) == word.len &&
           yaml_scalar_resolve(word).type == VALUE_STRING;
}

static void put_string(const struct writer *writer, const char *chars)
{
    const struct str s = str_of(chars);
    if (writer->format == WRITE_YAML && is_plain_word(s))
        fputs_unlocked(chars, writer->out);
    else
        put_quoted(writer, s);
}

static bool is_block_yaml(const struct writer *writer, const struct writer_level *level)
{
    return writer->format == WRITE_YAML && !level->one_line;
}

static void new_line(const struct writer *writer, int indent)
{
    putc_unlocked('\n', writer->out);
    for (int i = 0; i < indent; i++)
        fputs_unlocked("  ", writer->out);
}

/* Writes what precedes a value. A YAML block puts no space after its key, as it starts below. */
static void begin_value(struct writer *writer, const char *key, bool is_block)
{
    if (writer->depth == 0)
        return;
    struct writer_level *level = &writer->levels[writer->depth - 1];
    const bool first = !level->has_children;
    level->has_children = true;
    if (is_block_yaml(writer, level)) {
        if (first && writer->depth > 1 && level[-1].is_list)
            putc_unlocked(' ', writer->out);
        else if (!first || writer->depth > 1)
            new_line(writer, writer->depth - 1);
    } else {
        if (!first)
            fputs_unlocked(level->one_line ? ", " : ",", writer->out);
        if (!level->one_line)
            new_line(writer, writer->depth);
    }
    if (key)
        put_string(writer, key);
    if (key || is_block_yaml(writer, level))
        fputs_unlocked(key ? ":" : "-", writer->out);
    if ((key || is_block_yaml(writer, level)) && !is_block)
        putc_unlocked(' ', writer->out);
}

static void begin_container(struct writer *writer, const char *key, bool is_list, bool one_line)
{
    const struct writer_level level = {
        is_list, one_line || (writer->depth && writer->levels[writer->depth - 1].one_line), false};
    begin_value(writer, key, is_block_yaml(writer, &level));
    if (!is_block_yaml(writer, &level))
        putc_unlocked(is_list ? '[' : '{', writer->out);
    writer->levels[writer->depth++] = level;
}

void write_map(struct writer *writer, const char *key)
{
    begin_container(writer, key, false, false);
}

void write_row(struct writer *writer, const char *key)
{
    begin_container(writer, key, false, true);
}

void write_list(struct writer *writer, const char *key)
{
    begin_container(writer, key, true, false);
}

void write_end(struct writer *writer)
{
    const struct writer_level *level = &writer->levels[--writer->depth];
    if (!is_block_yaml(writer, level)) {
        if (level->has_children && !level->one_line)
            new_line(writer, writer->depth);
        putc_unlocked(level->is_list ? ']' : '}', writer->out);
    } else if (!level->has_children) {
        fputs_unlocked(level->is_list ? " []" : " {}", writer->out);
    }
    if (writer->depth == 0)
        putc_unlocked('\n', writer->out);
}

void write_string(struct writer *writer, const char *key, const char *chars)
{
    begin_value(writer, key, false);
    if (chars)
        put_string(writer, chars);
    else
        fputs_unlocked("null", writer->out);
}

void write_int(struct writer *writer, const char *key, int64_t number)
{
    begin_value(writer, key, false);
    fprintf(writer->out, "%" PRId64, number);
}

void write_bool(struct writer *writer, const char *key, bool truth)
{
    begin_value(writer, key, false);
    fputs_unlocked(truth ? "true" : "false", writer->out);
}

void write_decimal(struct writer *writer, const char *key, double number)
{
    char digits[400];
    size_t len = (size_t)snprintf(digits, sizeof digits, "%.9f", number);
    while (digits[len - 1] == '0')
        len--;
    len -= digits[len - 1] == '.';
    begin_value(writer, key, false);
    fwrite_unlocked(digits, 1, len, writer->out);
}
