/* Makes the chains of pooled files into the step sizes of their run. */
#pragma once

#include "import/pool.h"

/* Makes the pool's run, which is left without steps if there are no draws to read. Says with
 * mc_note what was left out. Raises `available` to the common length of each step size, before
 * --discard. */
int mc_make_steps(struct mc_arena *arena, struct mc_spill *spool,
                  const struct mc_selection *selection, const struct mc_pool *pool,
                  struct mc_run *run, size_t *available, struct mc_error *err);
