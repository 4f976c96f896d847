#include "base/spill.h"

#include "base/io.h"
#include "base/size.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

/* A mapping of its own grows without a copy, and may have huge pages, which cost far less to fault
 * in. The system aligns it for them if its size is a multiple of theirs. */
static bool grow_in_memory(struct mc_spill *spill, size_t size)
{
    if (size <= spill->capacity)
        return true;
    size_t wanted = mc_times(mc_divide_up(mc_times(size, 2), HUGE_PAGE), HUGE_PAGE);
    size_t capacity = mc_smaller(wanted, spill->limit);
    if (size > capacity)
        return false;
    void *memory =
        spill->capacity
            ? mremap(spill->memory, spill->capacity, capacity, MREMAP_MAYMOVE)
            : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    if (capacity > HUGE_PAGE)
        madvise(memory, capacity, MADV_HUGEPAGE);
    spill->memory = memory;
    spill->capacity = capacity;
    return true;
}

static void release_memory(struct mc_spill *spill)
{
    if (spill->capacity)
        munmap(spill->memory, spill->capacity);
    spill->memory = NULL;
    spill->capacity = 0;
}

static int lengthen(struct mc_spill *spill, size_t size, struct mc_error *err)
{
    size_t end = mc_plus(spill->size, size);
    if (spill->fd < 0 && !grow_in_memory(spill, end)) {
        MC_TRY(mc_scratch_open(&spill->fd, err));
        if (!mc_write_at(spill->fd, spill->memory, spill->size, 0))
            return mc_scratch_failed(err);
        release_memory(spill);
    }
    spill->size = end;
    return MC_OK;
}

int mc_spill_extend(struct mc_spill *spill, size_t size, uint64_t *offset, struct mc_error *err)
{
    *offset = spill->size;
    MC_TRY(lengthen(spill, size, err));
    bool readable = spill->fd < 0 || ftruncate(spill->fd, (off_t)spill->size) == 0;
    return readable ? MC_OK : mc_scratch_failed(err);
}

int mc_spill_write(const struct mc_spill *spill, uint64_t offset, const void *from, size_t size,
                   struct mc_error *err)
{
    if (spill->fd >= 0)
        return mc_write_at(spill->fd, from, size, offset) ? MC_OK : mc_scratch_failed(err);
    if (spill->memory && from != spill->memory + offset)
        memcpy(spill->memory + offset, from, size);
    return MC_OK;
}

int mc_spill_append(struct mc_spill *spill, const void *from, size_t size, struct mc_error *err)
{
    MC_TRY(lengthen(spill, size, err));
    return mc_spill_write(spill, spill->size - size, from, size, err);
}

int mc_spill_read(const struct mc_spill *spill, uint64_t offset, void *into, size_t size,
                  struct mc_error *err)
{
    if (spill->fd < 0)
        memcpy(into, spill->memory + offset, size);
    else if (!mc_read_at(spill->fd, into, size, offset))
        return spill->path ? mc_fail(err, MC_FAILED, "cannot read %s: %s", spill->path,
                                     errno == ENODATA ? "it has become shorter" : strerror(errno))
                           : mc_scratch_failed(err);
    return MC_OK;
}

void mc_spill_close(struct mc_spill *spill)
{
    mc_close_fd(&spill->fd);
    release_memory(spill);
}
