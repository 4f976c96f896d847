/* Keeps two runs from writing one output. The lock is a side file, OUTPUT.lock, into which its
 * holder writes a heartbeat with its progress every second. */
#pragma once

#include "base/progress.h"
#include "store/paths.h"

#include <stdbool.h>

struct mc_lock;

struct mc_heartbeat {
    char host[256];
    long process;
    struct mc_progress progress;
};

/* A dead run's lock is taken over. A live run's is MC_BAD_INPUT. Sets `unwritable` if the failure
 * is that no lock can be written there. Freeing `arena` releases it. */
int mc_lock_take(struct mc_arena *arena, const struct mc_paths *paths, struct mc_lock **taken,
                 bool *unwritable, struct mc_error *err);
void mc_lock_set_progress(struct mc_lock *lock, struct mc_progress progress);

/* Whether a run on this output is alive, and if so its last heartbeat. */
bool mc_lock_peek(const struct mc_paths *paths, struct mc_heartbeat *beat);
