/* Takes chains up from a file's checkpoint, as far as their records and draws are sound. */
#pragma once

#include "engine/sweep.h"

/* Whether a sampler can go on from this record without leaving its arrays, whatever made it. */
bool mc_record_is_safe(const struct mc_job *job, const struct mc_record *record);

enum mc_restoring {
    MC_RESTORE_RECORDS,  /* no draw is read */
    MC_RESTORE_DRAWS,    /* a record counts only if the draws before it match their checksums */
    MC_RESTORE_FINISHED, /* nor unless it is the chain's last, and /chain_stats match too */
};

/* Gives each chain its newest sound record in `source`, which has all the sweep's step sizes.
 * A chain with none stays unstarted, and will make the same draws again. Sets `damaged` to the
 * first chain that damage has set back, or NULL. */
int mc_restore_chains(struct mc_sweep *sweep, const struct mc_open_run *source,
                      enum mc_restoring depth, size_t threads,
                      const struct mc_local_chain **damaged, struct mc_error *err);

/* Copies into the output the draws that the chains' records count. MC_STOPPED on request. */
int mc_restore_draws(const struct mc_sweep *sweep, const struct mc_open_run *source,
                     struct mc_error *err);
