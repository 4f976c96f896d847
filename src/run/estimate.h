/* How long a run will take, from a short trial that writes nothing. */
#pragma once

#include "run/plan.h"

/* A smaller run of a costly model. */
struct mc_shorter_run {
    const char *flags, *when; /* NULL if there is none */
    double seconds;
};

struct mc_estimate {
    double sampling_seconds, reducing_seconds; /* on the plan's ranks and threads */
    double pilot_seconds;                      /* left to the caller */
    /* Only for a costly model, whose evaluations are counted on an easy posterior. */
    double evaluation_seconds, evaluations;
    struct mc_shorter_run shorter[2];
};

/* Also finds a model with no valid start, or a density of +Inf, if the trial meets it. */
int mc_estimate_time(struct mc_arena *arena, const struct mc_plan *plan,
                     struct mc_estimate *estimate, struct mc_error *err);
