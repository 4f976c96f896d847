#pragma once

#include <time.h>

/* Seconds on a clock that never steps back. */
static inline double mc_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A time on that clock, to wait for. */
static inline struct timespec mc_timespec_of(double time)
{
    time_t whole = (time_t)time;
    return (struct timespec){whole, (long)((time - (double)whole) * 1e9)};
}
