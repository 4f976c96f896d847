/* A run's file, open for plain reads and writes at known offsets. */
#pragma once

#include "parallel/shared_file.h"
#include "store/run_file.h"

struct mc_open_run {
    struct mc_run_header header;
    struct mc_run_offsets offsets;
    struct mc_shared_file *file;
};

/* Close run->file afterwards. */
int mc_run_open(struct mc_arena *arena, const char *path, bool writable, struct mc_open_run *run,
                struct mc_error *err);
/* Collective. The same, for the file that rank 0 has at `path`. */
int mc_run_open_on_all(struct mc_arena *arena, const char *path, bool writable,
                       struct mc_open_run *run, struct mc_error *err);

/* Of a slot, 0 or 1, of the chain at step * chains + chain. */
uint64_t mc_record_offset(const struct mc_open_run *run, size_t slot, size_t index);
uint64_t mc_checksums_offset(const struct mc_open_run *run, size_t slot, size_t index);
