/* Settings, made concrete for their model and for this machine. */
#pragma once

#include "config/settings.h"
#include "engine/queue.h"

struct mc_plan {
    const struct mc_settings *settings;
    struct mc_resources resources;
    const struct mc_pilot *pilot;    /* NULL without one, and until it has been run */
    const struct mc_plan *pilot_run; /* while one is due */
    struct mc_job job;
    struct mc_run_header header; /* of the whole grid, with the draws that were asked for */
    const struct mc_exact *exact;
    struct mc_batching batching;
    double begun; /* before the data and model were loaded; max_time counts from here */
};

/* Collective. Fills in all that follows from the settings, the model and the pilot. */
int mc_plan_lay_out(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err);

/* The most parameters for which the run computes R - 1. */
size_t mc_plan_multivariate(const struct mc_plan *plan);

static inline bool mc_pilot_is_due(const struct mc_plan *plan)
{
    return plan->settings->pilot && !plan->pilot;
}

/* Whether the grid runs a few step sizes at a time, of which only the best keeps its draws. */
static inline bool mc_plan_in_waves(const struct mc_plan *plan)
{
    return plan->settings->keep == MC_KEEP_BEST && plan->header.shape.steps > 1;
}
