/* Records as a file keeps them. */
#pragma once

#include "store/run_header.h"
#include "verdict/result.h"

/* Columns up to which a covariance that nobody asked for is computed. */
enum { MC_SHOWN_COVARIANCE = 32, MC_KEPT_COVARIANCE = 256 };

/* Writes /summary, /curve and /records. Call from one rank. */
int mc_result_store(const char *path, const struct mc_result *result, struct mc_error *err);

/* At most about so many bytes, for the result of a run. */
struct mc_result_size {
    size_t stored;  /* that mc_result_store adds to the file */
    size_t held;    /* in memory */
    size_t storing; /* that mc_result_store takes besides */
};
struct mc_result_size mc_size_of_result(const struct mc_run_shape *run, bool covariances_kept);

/* Reads /records alone, and judges. A file without usable records gives a point_count of 0. */
int mc_result_load(struct mc_arena *arena, const char *path, const struct mc_exact *exact,
                   struct mc_result *result, struct mc_error *err);

/* As mc_result_load, but without judging. */
int mc_read_records(struct mc_arena *arena, const char *path, struct mc_result *result,
                    struct mc_error *err);

/* About what that would hold in memory; 0 if the file has no records. */
size_t mc_records_footprint(const char *path);

/* Turns a point of `stored` into one that has only the columns of `wanted`, if it has them all. */
bool mc_narrow_point(struct mc_arena *arena, const struct mc_result *stored,
                     const struct mc_result *wanted, struct mc_point *point);
