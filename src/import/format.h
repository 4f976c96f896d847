/* What a reader of one format is given. */
#pragma once

#include "store/source.h"

/* What the readers of all files share. */
struct mc_opener {
    struct mc_arena *arena;
    struct mc_spill *spool;
    struct mc_filter filter;
    bool warmup;
    size_t memory, threads;
    struct mc_error *err;
};

/* Both find `path` and `file` set, and leave the file open only if draws are read from it. */
int mc_open_hdf5(const struct mc_opener *opener, struct mc_source *source);
int mc_open_text(const struct mc_opener *opener, struct mc_source *source);
