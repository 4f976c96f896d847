#pragma once

#include "engine/job.h"

/* A hash of the density at a few points where chains may start. It tells one version of a callback
 * from another, since neither its code nor its data can be read. */
uint64_t mc_density_fingerprint(const struct mc_job *job);
