#include "input/file.h"

#include "base/io.h"
#include "base/text.h"
#include "input/text_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { FIRST_READ = 1 << 16 };

/* Returns an errno. */
static int read_all(struct mc_arena *arena, int file, size_t limit, struct mc_span *text)
{
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        return errno;
    struct mc_text_stream stream;
    int cause = (size_t)facts.st_size > limit ? EFBIG : mc_text_open(&stream, file);
    for (size_t size = 0, capacity = (size_t)facts.st_size + FIRST_READ; !cause && !stream.ended;
         capacity *= 2) {
        char *buffer = memcpy(mc_alloc(arena, capacity + 1, 1), text->start, size);
        cause = mc_text_read(&stream, buffer, capacity, &size);
        *text = (struct mc_span){buffer, buffer + size};
        if (!cause)
            cause = size > limit ? EFBIG : strlen(buffer) < size ? EILSEQ : 0;
    }
    return cause;
}

int mc_read_text(struct mc_arena *arena, const char *path, const char *role, size_t limit,
                 struct mc_span *text, struct mc_error *err)
{
    *text = mc_span_of("");
    MC_SCOPED_FD(file) = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int cause = read_all(arena, file, limit, text);
    if (cause == EINTR)
        return mc_fail(err, MC_STOPPED, "stopped while waiting for the %s %s", role, path);
    if (cause == EFBIG)
        return mc_fail(err, MC_BAD_INPUT, "the %s %s is larger than the limit of %s", role, path,
                       mc_text_of_bytes((double)limit).text);
    if (cause == EILSEQ)
        return mc_fail(err, MC_BAD_INPUT,
                       "the %s %s is not plain text; unpack it, or save it as UTF-8 text", role,
                       path);
    if (cause)
        return mc_fail(err, MC_BAD_INPUT, "cannot read the %s %s: %s", role, path, strerror(cause));
    return MC_OK;
}
