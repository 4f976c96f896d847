/* What makes two runs the same run: the attributes that are stored, and their comparison. */
#pragma once

#include "config/settings.h"
#include "engine/job.h"
#include "store/run_file.h"

const struct mc_attribute *mc_run_attributes(struct mc_arena *arena,
                                             const struct mc_settings *settings,
                                             const struct mc_job *job, size_t *count);

/* The same run with another number of draws. */
struct mc_run_header mc_header_with_draws(struct mc_arena *arena, struct mc_run_header header,
                                          uint64_t draws);

/* NULL if a run that stored `found` can be continued as `wanted`; else "seed 1, not 2". */
const char *mc_run_difference(struct mc_arena *arena, const struct mc_run_header *wanted,
                              const struct mc_run_header *found);

/* The release that wrote `found`, if its version of the same sampler is another; else NULL. */
const char *mc_release_to_continue(const struct mc_run_header *wanted,
                                   const struct mc_run_header *found);

/* Whether another release, back end or version of the sampler wrote `found`. */
bool mc_run_is_outdated(const struct mc_run_header *wanted, const struct mc_run_header *found);

/* Collective. Nodes can hold different files under one name. */
int mc_check_same_on_all_ranks(const struct mc_run_header *header, struct mc_error *err);

bool mc_run_has_hash(const struct mc_run_header *header, const char *name, uint64_t hash);
