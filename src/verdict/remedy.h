/* The one thing to try next, chosen by the likeliest cause of a failure. */
#pragma once

#include "config/command.h"
#include "verdict/result.h"

struct mc_remedy {
    const char *advice; /* the cause and the step, in words; NULL if there is none */
    size_t change_count;
    struct mc_change changes[12]; /* none if no setting can help */
};

struct mc_remedy mc_remedy_for(struct mc_arena *arena, const struct mc_result *result);

/* The command that takes that step; NULL if there is none, or the run's settings are not known. */
const char *mc_next_command(struct mc_arena *arena, const struct mc_result *result);
