#include "doc/json_cut.h"

#include <inttypes.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "doc/json_parser.h"

#define ENDS_EARLY "the JSON ends early: is the file truncated?"

enum {
    BLOCK = 64
};

_Static_assert((int)JSON_PADDING >= (int)BLOCK, "a block may reach past the end of the text");

/* A bit for each byte of a block. */
struct marks {
    uint64_t quotes, backslashes, openers, closers;
};

/* Square brackets differ from braces by the bit 0x20. */
static struct marks marks_of(const char *block)
{
    struct marks marks = {0};
#ifdef __SSE2__
#define MATCHES(bytes, c)                                                                          \
    ((uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(c))) << i)
#pragma GCC unroll 4
    for (unsigned i = 0; i < BLOCK; i += 16) {
        const __m128i bytes = _mm_loadu_si128((const void *)(block + i)),
                      folded = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
#else
#define MATCHES(byte, c) ((uint64_t)((byte) == (c)) << i)
    for (unsigned i = 0; i < BLOCK; i++) {
        const int bytes = block[i], folded = bytes | 0x20;
#endif
        marks.quotes |= MATCHES(bytes, '"');
        marks.backslashes |= MATCHES(bytes, '\\');
        marks.openers |= MATCHES(folded, '{');
        marks.closers |= MATCHES(folded, '}');
    }
    return marks;
}

struct scanner {
    size_t len; /* scanned so far */
    size_t depth;
    uint64_t in_string; /* all ones or none */
};

/* Sets each bit from an opening quote up to the closing one. */
static uint64_t between(uint64_t quotes)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < BLOCK; shift *= 2)
        quotes ^= quotes << shift;
    return quotes;
}

/* Scans on through `bytes[..available)`, which zeros follow. True once the value is complete. */
static bool scan(struct scanner *scanner, const char *bytes, size_t available)
{
    while (scanner->len < available) {
        const size_t at = scanner->len;
        const struct marks marks = marks_of(bytes + at);
        uint64_t escaped = 0;
        scanner->len = MIN(at + BLOCK, available);
        for (uint64_t left = marks.backslashes; left; left &= (left - 1) & ~escaped) {
            const size_t next = (size_t)__builtin_ctzll(left) + 1;
            escaped |= (left & -left) << 1;
            scanner->len = MAX(scanner->len, at + next + 1);
        }
        const uint64_t quotes = marks.quotes & ~escaped,
                       outside = ~(between(quotes) ^ scanner->in_string);
        scanner->in_string = (outside >> (BLOCK - 1)) - 1;
        uint64_t turns = bytes[0] == '"' ? quotes : marks.openers | marks.closers;
        for (turns &= outside; turns; turns &= turns - 1) {
            const unsigned i = (unsigned)__builtin_ctzll(turns);
            scanner->depth += (marks.openers >> i & 1) - (marks.closers >> i & 1);
            if (!scanner->depth) {
                scanner->len = at + i + 1;
                return true;
            }
        }
    }
    return false;
}

static bool fail(struct source *source, const char *why, struct error *err)
{
    return error_set(err, "line %" PRIu64 ": %s", source_line(source), why);
}

bool json_fail(struct source *source, const char *why, struct error *err)
{
    return fail(source, source_peek(source, 0) < 0 ? ENDS_EARLY : why, err);
}

bool json_fail_for_size(struct source *source, struct error *err)
{
    return fail(source, DOC_TOO_LARGE, err);
}

int json_next_token(struct source *source)
{
    for (;; source->at++) {
        const int c = source_peek(source, 0);
        if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
            return c;
    }
}

bool json_measure_value(struct source *source, struct str *text, struct error *err)
{
    struct scanner scanner = {0};
    int c = json_next_token(source);
    if (c == '"' || c == '{' || c == '[') {
        while (!scan(&scanner, source->bytes + source->at, source->len - source->at) &&
               scanner.len <= DOC_MAX_ITEM_BYTES)
            if (!source_refill(source))
                return fail(source, ENDS_EARLY, err);
    } else {
        while (c > 0 && !strchr(",]} \t\r\n", c) && scanner.len <= DOC_MAX_ITEM_BYTES)
            c = source_peek(source, ++scanner.len);
        if (!scanner.len)
            return json_fail(source, "invalid JSON: expected a value", err);
    }
    *text = (struct str){source->bytes + source->at, scanner.len};
    return scanner.len <= DOC_MAX_ITEM_BYTES || json_fail_for_size(source, err);
}

bool json_take_opener(struct source *source, char closer)
{
    source->at++;
    const bool empty = json_next_token(source) == closer;
    source->at += empty;
    return empty;
}

bool json_take_separator(struct source *source, char closer, bool *ended, struct error *err)
{
    const int c = json_next_token(source);
    if (c != ',' && c != closer)
        return json_fail(source, "invalid JSON: expected a comma or a closing bracket", err);
    source->at++;
    *ended = c == closer;
    return true;
}
