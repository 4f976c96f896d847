#pragma once

#include "base/progress.h"
#include "run/plan.h"

/* Called on rank 0, by one thread at a time. */
struct mc_run_events {
    /* Nothing stands in the way, and there is work to do. */
    void (*begin)(void *context, const struct mc_plan *plan);
    void (*progress)(void *context, struct mc_progress progress);
    void *context;
};
