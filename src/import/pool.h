/* Decides which files are one run, and which of their chains make each step size. */
#pragma once

#include "import/selection.h"
#include "store/source.h"

int mc_pool(struct mc_arena *arena, struct mc_source *sources, size_t count,
            const struct mc_selection *selection, const struct mc_run **runs, size_t *run_count,
            struct mc_error *err);
