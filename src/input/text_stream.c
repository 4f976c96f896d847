#include "input/text_stream.h"

#include "base/size.h"
#include "base/stop.h"

#include <errno.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_MARK = 3, PATIENCE_MILLISECONDS = 200 };

/* Leaves `*size` below `capacity` only at the end. A pipe may stay silent for ever. */
static int read_bytes(int fd, char *buffer, size_t capacity, size_t *size)
{
    for (ssize_t got = 1; got != 0 && *size<capacity; *size += got> 0 ? (size_t)got : 0) {
        while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_MILLISECONDS) <= 0)
            if (mc_stop_requested())
                return EINTR;
        got = read(fd, buffer + *size, capacity - *size);
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return errno;
    }
    return 0;
}

static void drop_raw(struct mc_text_stream *stream, size_t count)
{
    memmove(stream->raw, stream->raw + count, stream->held -= count);
}

int mc_text_open(struct mc_text_stream *stream, int fd)
{
    /* Excel's "Unicode text" and PowerShell's files are UTF-16. */
    static const char *const marks[][2] = {
        {"\xEF\xBB\xBF", NULL}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};
    *stream = (struct mc_text_stream){.fd = fd};
    int cause = read_bytes(fd, stream->raw, LONGEST_MARK, &stream->held);
    for (size_t i = 0; i < MC_COUNT(marks); i++)
        if (memcmp(stream->raw, marks[i][0], strlen(marks[i][0])) == 0) {
            stream->encoding = marks[i][1];
            drop_raw(stream, strlen(marks[i][0]));
            break;
        }
    return cause;
}

static int decode(struct mc_text_stream *stream, iconv_t decoder, char **out, size_t *room)
{
    while (!stream->ended) {
        int cause = read_bytes(stream->fd, stream->raw, sizeof stream->raw, &stream->held);
        if (cause)
            return cause;
        bool last = stream->held < sizeof stream->raw;
        char *in = stream->raw;
        size_t left = stream->held;
        cause = iconv(decoder, &in, &left, out, room) == (size_t)-1 ? errno : 0;
        drop_raw(stream, stream->held - left);
        if (cause == E2BIG)
            return 0;
        /* EINVAL is a character that the next bytes complete. */
        if (cause && (last || cause != EINVAL))
            return EILSEQ;
        stream->ended = last;
    }
    return 0;
}

int mc_text_read(struct mc_text_stream *stream, char *buffer, size_t capacity, size_t *size)
{
    size_t room = capacity - *size;
    char *out = buffer + *size;
    if (stream->encoding) {
        iconv_t decoder = iconv_open("UTF-8", stream->encoding);
        if ((intptr_t)decoder == -1)
            return errno;
        int cause = decode(stream, decoder, &out, &room);
        iconv_close(decoder);
        *size = capacity - room;
        return cause;
    }
    size_t early = mc_smaller(stream->held, room);
    memcpy(out, stream->raw, early);
    drop_raw(stream, early);
    *size += early;
    int cause = read_bytes(stream->fd, buffer, capacity, size);
    stream->ended = *size < capacity;
    return cause;
}
