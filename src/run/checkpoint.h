/* Each chain has two checksummed slots in the file, and a checkpoint goes into the older one.
 * Chains are independent, so ranks need not agree on when to take one. */
#pragma once

#include "engine/sweep.h"

/* What /chain_stats holds for this job. */
const struct mc_chain_stat *mc_chain_stats(struct mc_arena *arena, const struct mc_job *job,
                                           size_t *count);

/* Stores `states`, the sweep's own or a copy, once the draws that they count are on the disk.
 * One thread at a time. */
int mc_checkpoint_save(struct mc_sweep *sweep, const struct mc_chain_states *states,
                       struct mc_error *err);

/* What a record's `checksum` must be, and the `own` of a chain's checksums. */
uint64_t mc_record_checksum(const struct mc_job *job, const struct mc_local_chain *chain,
                            const struct mc_record *record);
uint64_t mc_slot_checksum(const struct mc_sweep *sweep, const struct mc_local_chain *chain,
                          const struct mc_chain_checksums *sums,
                          const struct mc_checksum_names *names);
