/* What earlier runs of a command left on the disk. */
#pragma once

#include "run/plan.h"
#include "store/paths.h"

struct mc_existing_file {
    const char *path;
    size_t bytes;  /* 0 if there is none */
    bool usable;   /* it holds the plan's run */
    bool damaged;  /* in its labels or tables; its draws are checked as they are taken up */
    bool outdated; /* the command may be the same, but the program or the density is not */
    struct mc_run_shape shape;
};

struct mc_existing {
    struct mc_existing_file finished, partial, best;
};

/* Collective, and reads only. Another run's file is refused by name unless `force` is set;
 * anything that is no run's file is refused always. */
int mc_resume_find(struct mc_arena *arena, const struct mc_plan *plan, const struct mc_paths *paths,
                   struct mc_existing *existing, struct mc_error *err);

/* Collective. What is there once the output has been written with these draws. Of its shape only
 * they are set, which is all that going on to more of them reads. */
struct mc_existing mc_just_finished(const struct mc_paths *paths, uint64_t draws);

/* Collective. As mc_resume_find, for a run whose stored states no longer have their log density. */
int mc_resume_check_density(const struct mc_plan *plan, struct mc_existing *existing,
                            struct mc_error *err);

/* Collective. Renames the outdated files, which nobody asked to lose: a job with `force` may just
 * have been requeued on another node. On rank 0, `output` follows the finished file. */
int mc_resume_set_aside(struct mc_arena *arena, const struct mc_paths *paths,
                        struct mc_existing *existing, const char **output, struct mc_error *err);

/* 0 if there is no such file. */
size_t mc_file_bytes(const char *path);
/* Collective. As rank 0 sees it, since nodes may see a network file system at different times. */
size_t mc_agreed_file_bytes(const char *path);

/* Fewer draws never cut short a run that has begun. */
uint64_t mc_draws_to_reach(const struct mc_existing *existing, uint64_t wanted);
