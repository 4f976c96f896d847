/* A request to stop at the next good moment, for the library call in progress. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

/* When it came, on mc_now's clock; 0 until then. */
extern _Atomic double mc_stop_time;

/* Safe in a signal handler. */
void mc_request_stop(void);

/* Makes that request after a time, in place of any earlier limit. Zero takes the limit away. */
void mc_stop_after(double seconds);

/* Between calls: forgets the request and the limit. */
void mc_stop_reset(void);

static inline bool mc_stop_requested(void)
{
    return atomic_load_explicit(&mc_stop_time, memory_order_relaxed) != 0;
}

static inline int mc_check_stop(struct mc_error *err)
{
    return mc_stop_requested() ? mc_fail(err, MC_STOPPED, "stopped before the end") : MC_OK;
}

/* Whether a request has waited so long that work in hand should be dropped. */
bool mc_stop_overdue(void);

/* Set once mc_cut_short has said yes. No sampler's state may be saved from then on. */
extern atomic_bool mc_was_cut_short;

/* For long computations on a sampler's state: whether to end now, and leave nonsense. */
static inline bool mc_cut_short(void)
{
    if (!mc_stop_requested() || !mc_stop_overdue())
        return false;
    mc_was_cut_short = true;
    return true;
}
