#include "doc/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#include "doc/gunzip.h"
#include "doc/json_parser.h"

enum {
    CHUNK = 256 * 1024
};

struct source_decoder {
    int fd;
    struct gunzip *file;
    bool wide; /* UTF-16: bytes wait in `raw` for `converter` */
    iconv_t converter;
    size_t raw_len;
    char raw[CHUNK / 2];
};

static size_t fail(struct source *source, const char *why)
{
    source->failed = true;
    error_set(&source->error, "%s", why);
    return 0;
}

static size_t read_bytes(struct source *source, char *into, size_t room)
{
    size_t got;
    source->failed |= !gunzip_read(source->decoder->file, into, room, &got, &source->error);
    return got;
}

static size_t read_wide(struct source *source, char *into, size_t room)
{
    struct source_decoder *decoder = source->decoder;
    decoder->raw_len +=
        read_bytes(source, decoder->raw + decoder->raw_len, sizeof decoder->raw - decoder->raw_len);
    char *from = decoder->raw, *to = into;
    iconv(decoder->converter, &from, &decoder->raw_len, &to, &room);
    memmove(decoder->raw, from, decoder->raw_len);
    if (to == into && decoder->raw_len && !source->failed)
        return fail(source, "the UTF-16 text is damaged or truncated");
    return (size_t)(to - into);
}

static uint64_t count_lines(const char *bytes, size_t len)
{
    uint64_t lines = 0;
    /* Blocks short enough for a one-byte sum, which compilers turn into vector code. */
    enum {
        BLOCK = 128
    };
    for (; len >= BLOCK; len -= BLOCK, bytes += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += bytes[i] == '\n';
        lines += in_block;
    }
    for (size_t i = 0; i < len; i++)
        lines += bytes[i] == '\n';
    return lines;
}

bool source_refill(struct source *source)
{
    if (source->failed)
        return false;
    if (source->at) {
        source->lines_dropped = source_line(source) - 1;
        source->counted = source->lines_counted = 0;
        source->len -= source->at;
        memmove(source->bytes, source->bytes + source->at, source->len);
        source->at = 0;
    }
    if (source->cap < source->len + CHUNK) {
        source->cap = 2 * (source->len + CHUNK);
        source->bytes = heap_resize(source->bytes, source->cap + JSON_PADDING);
    }
    char *end = source->bytes + source->len;
    const size_t got =
        source->decoder->wide ? read_wide(source, end, CHUNK) : read_bytes(source, end, CHUNK);
    source->len += got;
    memset(end + got, 0, JSON_PADDING);
    return got > 0;
}

void source_open(struct source *source, int fd)
{
    struct source_decoder *decoder = heap_resize(NULL, sizeof *decoder);
    *source = (struct source){
        .decoder = decoder, .cap = CHUNK, .bytes = heap_resize(NULL, CHUNK + JSON_PADDING)};
    decoder->wide = false;
    decoder->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    decoder->file = gunzip_new(decoder->fd);
    if (decoder->fd < 0) {
        fail(source, strerror(errno));
        return;
    }
    source->len = read_bytes(source, source->bytes, 2);
    memset(source->bytes + source->len, 0, JSON_PADDING);
    const struct str mark = {source->bytes, source->len};
    if (str_is(mark, "\xff\xfe") || str_is(mark, "\xfe\xff")) {
        decoder->converter = iconv_open("UTF-8", mark.at[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
        decoder->wide = (intptr_t)decoder->converter != -1;
        decoder->raw_len = source->len = 0;
        if (!decoder->wide)
            fail(source, "the text is UTF-16, which this system's iconv cannot read");
    }
}

void source_close(struct source *source)
{
    if (source->decoder->wide)
        iconv_close(source->decoder->converter);
    if (source->decoder->fd >= 0)
        close(source->decoder->fd);
    gunzip_free(source->decoder->file);
    free(source->decoder);
    free(source->bytes);
}

int source_peek(struct source *source, size_t ahead)
{
    while (source->at + ahead >= source->len)
        if (!source_refill(source))
            return -1;
    return (unsigned char)source->bytes[source->at + ahead];
}

void source_skip_byte_order_mark(struct source *source)
{
    if (source_peek(source, 0) == 0xef && source_peek(source, 1) == 0xbb &&
        source_peek(source, 2) == 0xbf)
        source->at += 3;
}

uint64_t source_line(struct source *source)
{
    if (source->counted > source->at)
        source->counted = source->lines_counted = 0;
    source->lines_counted +=
        count_lines(source->bytes + source->counted, source->at - source->counted);
    source->counted = source->at;
    return 1 + source->lines_dropped + source->lines_counted;
}

uint64_t source_line_before(const struct source *source, size_t back)
{
    return back > source->at
               ? 0
               : 1 + source->lines_dropped + count_lines(source->bytes, source->at - back);
}

struct str source_line_text(const struct source *source, uint64_t line)
{
    struct str rest = {source->bytes, source->len};
    for (uint64_t at = 1 + source->lines_dropped; at <= line && rest.len; at++) {
        const struct str text = str_cut(&rest, '\n');
        if (at == line)
            return text;
    }
    return STR("");
}

bool source_skip_past(struct source *source, struct str marker)
{
    do {
        const size_t unread = source->len - source->at;
        const char *found = memmem(source->bytes + source->at, unread, marker.at, marker.len);
        if (found) {
            source->at = (size_t)(found - source->bytes) + marker.len;
            return true;
        }
        source->at = source->len - MIN(unread, marker.len);
    } while (source_refill(source));
    return false;
}
