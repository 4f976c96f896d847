/* One start of the program on one output, which it holds locked: the steps that a run is made of.
 */
#pragma once

#include "reduce/reduce.h"
#include "run/disk.h"
#include "run/events.h"
#include "run/lock.h"

struct mc_session {
    const struct mc_plan *plan;
    const struct mc_run_events *events;
    struct mc_arena *arena;   /* the caller's */
    struct mc_arena *results; /* ends with that, or when more draws outdate the result */
    struct mc_paths paths;
    struct mc_existing existing;
    const char *private_as; /* the output, or what it has been renamed */
    struct mc_lock *lock;   /* on rank 0 */
    bool timed;             /* max_time is in force */
    bool wrote;             /* a file has been filled */
    const char *first_nan;

    /* The file being filled takes the run from `base` to `base + span` of the way. */
    double base, span;
    double first_done, first_time; /* of the first report, from which the pace is measured */
};

/* An arena that ends with `outer`, and may be freed sooner. */
struct mc_arena *mc_arena_within(struct mc_arena *outer);

/* The others are collective. */

/* Puts max_time in force. Copying draws and reducing them have no checkpoints, so if it cut them
 * short as the first work of a start, no start would ever get further. */
void mc_session_limit_time(struct mc_session *session);

/* Samples `shape`, which is the plan's with other draws or fewer step sizes, into `path`.
 * `source` may be NULL. */
int mc_session_sample(struct mc_session *session, const char *path,
                      const struct mc_run_shape *shape, const struct mc_existing_file *source,
                      struct mc_error *err);

int mc_session_reduce(struct mc_session *session, const char *path, struct mc_result *result,
                      struct mc_error *err);

/* The stored tables of `path`. */
int mc_session_load(const struct mc_session *session, const char *path, struct mc_result *result,
                    struct mc_error *err);

/* Sets first_nan, if it is not yet set and the file has one. */
void mc_session_find_nan(struct mc_session *session, const char *path,
                         const struct mc_result *result);

/* Adds the tables to a filled file, and renames it. */
int mc_session_publish(const char *path, const struct mc_result *result, const char *to,
                       struct mc_error *err);

/* Brings the output to `draws` with keep: best, `wave` step sizes at a time. */
int mc_session_keep_best(struct mc_session *session, uint64_t draws, size_t wave,
                         struct mc_result *result, struct mc_error *err);
