/* zlib's gzread would do all this, but that it drops what follows the last member in silence. */
#include "doc/gunzip.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arena.h"

enum {
    MAGIC_BYTES = 2,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

enum position {
    AT_START,
    IN_PLAIN_FILE,
    IN_MEMBER,
    AFTER_MEMBER,
};

struct gunzip {
    int fd;
    bool has_ended;
    uint64_t taken; /* from the file */
    enum position position;
    z_stream stream; /* its input is the unread part of `buffer`, in a plain file too */
    unsigned char buffer[64 * 1024];
};

struct gunzip *gunzip_new(int fd)
{
    struct gunzip *gunzip = heap_alloc(sizeof *gunzip);
    gunzip->fd = fd;
    gunzip->stream.next_in = gunzip->buffer;
    return gunzip;
}

void gunzip_free(struct gunzip *gunzip)
{
    if (gunzip->position >= IN_MEMBER)
        inflateEnd(&gunzip->stream);
    free(gunzip);
}

/* Adds to `*len`, or finds that the file has ended. */
static bool read_file(struct gunzip *gunzip, unsigned char *into, uInt room, uInt *len,
                      struct error *err)
{
    const ssize_t count = TEMP_FAILURE_RETRY(read(gunzip->fd, into, room));
    if (count < 0)
        return error_set(err, "%s", strerror(errno));
    gunzip->has_ended = count == 0;
    gunzip->taken += (uint64_t)count;
    *len += (uInt)count;
    return true;
}

static bool buffer_at_least(struct gunzip *gunzip, uInt least, struct error *err)
{
    z_stream *stream = &gunzip->stream;
    while (stream->avail_in < least && !gunzip->has_ended) {
        stream->next_in = memmove(gunzip->buffer, stream->next_in, stream->avail_in);
        if (!read_file(gunzip, gunzip->buffer + stream->avail_in,
                       (uInt)sizeof gunzip->buffer - stream->avail_in, &stream->avail_in, err))
            return false;
    }
    return true;
}

static bool find_member(struct gunzip *gunzip, struct error *err)
{
    z_stream *stream = &gunzip->stream;
    if (!buffer_at_least(gunzip, MAGIC_BYTES, err))
        return false;
    const bool is_first = gunzip->position == AT_START;
    if (stream->avail_in >= MAGIC_BYTES && memcmp(stream->next_in, "\x1f\x8b", MAGIC_BYTES) == 0) {
        if ((is_first ? inflateInit2(stream, GZIP_WINDOW_BITS) : inflateReset(stream)) != Z_OK)
            return error_set(err, "out of memory");
        gunzip->position = IN_MEMBER;
    } else if (is_first) {
        gunzip->position = IN_PLAIN_FILE;
    } else if (stream->avail_in) {
        return error_set(err,
                         "the gzip data ends after %" PRIu64 " bytes, and what follows is not "
                         "gzip: was plain text appended to it?",
                         gunzip->taken - stream->avail_in);
    }
    return true;
}

static bool inflate_some(struct gunzip *gunzip, struct error *err)
{
    if (!buffer_at_least(gunzip, 1, err))
        return false;
    const int status = inflate(&gunzip->stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END)
        gunzip->position = AFTER_MEMBER;
    return status == Z_OK || status == Z_STREAM_END ||
           error_set(err, "the gzip data is %s", status == Z_BUF_ERROR ? "truncated" : "damaged");
}

static bool copy_some(struct gunzip *gunzip, struct error *err)
{
    z_stream *stream = &gunzip->stream;
    uInt len = MIN(stream->avail_in, stream->avail_out);
    memcpy(stream->next_out, stream->next_in, len);
    stream->next_in += len;
    stream->avail_in -= len;
    if (!len && !read_file(gunzip, stream->next_out, stream->avail_out, &len, err))
        return false;
    stream->next_out += len;
    stream->avail_out -= len;
    return true;
}

bool gunzip_read(struct gunzip *gunzip, char *into, size_t room, size_t *got, struct error *err)
{
    z_stream *stream = &gunzip->stream;
    bool ok = true;
    stream->next_out = (unsigned char *)into;
    stream->avail_out = (uInt)room;
    while (ok && stream->avail_out &&
           (gunzip->position == IN_MEMBER || stream->avail_in || !gunzip->has_ended))
        ok = gunzip->position == IN_MEMBER       ? inflate_some(gunzip, err)
             : gunzip->position == IN_PLAIN_FILE ? copy_some(gunzip, err)
                                                 : find_member(gunzip, err);
    *got = room - stream->avail_out;
    return ok;
}
