#include "store/open_run.h"

#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "store/checksums.h"

int mc_run_open(struct mc_arena *arena, const char *path, bool writable, struct mc_open_run *run,
                struct mc_error *err)
{
    MC_TRY(mc_run_file_inspect(arena, path, &run->header, &run->offsets, err));
    if (!run->offsets.draws)
        return mc_fail(err, MC_BAD_INPUT, "%s holds no checkpoint, so it cannot be continued",
                       path);
    return mc_shared_open(arena, path, writable, &run->file, err);
}

int mc_run_open_on_all(struct mc_arena *arena, const char *path, bool writable,
                       struct mc_open_run *run, struct mc_error *err)
{
    MC_SCOPED_ARENA(names);
    MC_TRY(mc_shared_name(&names, path, &path, err));
    return mc_agree(mc_run_open(arena, mc_strdup(arena, path), writable, run, err), err);
}

static uint64_t slot_offset(const struct mc_run_shape *shape, size_t slot, size_t index,
                            size_t words)
{
    return (slot * shape->steps * shape->chains + index) * words * sizeof(uint64_t);
}

uint64_t mc_record_offset(const struct mc_open_run *run, size_t slot, size_t index)
{
    const struct mc_run_shape *shape = &run->header.shape;
    return run->offsets.records + slot_offset(shape, slot, index, shape->record_words);
}

uint64_t mc_checksums_offset(const struct mc_open_run *run, size_t slot, size_t index)
{
    const struct mc_run_shape *shape = &run->header.shape;
    return run->offsets.checksums + slot_offset(shape, slot, index, mc_checksum_words(shape));
}
