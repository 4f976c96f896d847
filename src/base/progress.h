#pragma once

/* How far the slowest rank has come, which is what decides when a run ends. */
struct mc_progress {
    double done;         /* 0 to 1, or NaN if not yet known */
    double seconds_left; /* NaN if not yet known */
    long slow_rank;      /* -1 unless it is well behind another */
};
