/* How far a run has come, from its files alone. */
#pragma once

#include "run/lock.h"

#include <stdint.h>

struct mc_run_status {
    const char *output; /* the name of the finished file */
    const char *path;   /* the file that the counts describe */
    bool finished, running;
    struct mc_heartbeat beat; /* if it is running */
    size_t steps, chains;
    uint64_t draws, least_done, most_done; /* at the last checkpoint */
    double done;                           /* 0 to 1, warm-up included */
    double cpu_seconds, cpu_seconds_left;
    bool in_waves;        /* then the counts are of one wave, or of the step size that was kept */
    size_t steps_reduced; /* by the waves that are done */
};

/* `name` is the output or its .partial. */
int mc_run_status_read(struct mc_arena *arena, const char *name, struct mc_run_status *status,
                       struct mc_error *err);
