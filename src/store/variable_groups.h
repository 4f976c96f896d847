/* The groups among which ArviZ's schema shares out a run's variables. Above this, they are one
 * list. */
#pragma once

#include "base/variable.h"
#include "hdf5/listing.h"

enum { MC_VARIABLE_GROUPS = 3 };

/* "posterior" first. Those of the warm-up have "warmup_" in front. */
extern const char *const mc_variable_groups[MC_VARIABLE_GROUPS];

/* An index in that list. */
size_t mc_group_of(const struct mc_variable *variable);

/* To the listing of /posterior or /warmup_posterior, adds the generated quantities that lie in the
 * other groups, and puts all in the order of a draw. */
int mc_list_generated(struct mc_arena *arena, hid_t file, struct mc_listing *posterior,
                      struct mc_error *err);

/* Gives each of these variables what /observed_data has under its name. */
int mc_read_observed(struct mc_arena *arena, hid_t file, const char *path,
                     struct mc_variable *variables, size_t count, struct mc_error *err);
