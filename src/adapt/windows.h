/* Cuts a stretch of warm-up into windows of growing length, so that what is learnt in one can
 * forget the transient in those before it. */
#pragma once

#include <stdint.h>

/* The transitions from begin up to, but without, end. */
struct mc_window {
    uint64_t begin, end;
};

struct mc_schedule {
    struct mc_window span;
    uint64_t first; /* the first window's length: at least 1 */
    double growth;  /* at least 1 */
};

/* The window that holds a transition, or {0, 0} outside the span. The last one is stretched, so
 * that no short one is left over. */
struct mc_window mc_window_at(struct mc_schedule schedule, uint64_t transition);
