/* What a run file holds, and where. */
#pragma once

#include "base/arena.h"
#include "base/attribute.h"
#include "base/exact.h"
#include "base/field.h"
#include "base/pilot.h"
#include "base/variable.h"

#include <stdint.h>

struct mc_run_shape {
    size_t steps;
    const double *step_sizes; /* NULL with an automatic step size: one step, and no such axis */
    size_t chains;
    uint64_t draws;
    uint64_t warmup_draws; /* stored in /warmup_posterior and /warmup_sample_stats; 0 for none */
    size_t variable_count;
    const struct mc_variable *variables;
    size_t draw_stat_count;
    const struct mc_draw_stat *draw_stats; /* lp and accepted first */
    size_t chain_stat_count;
    const struct mc_chain_stat *chain_stats; /* all but draws_done */
    size_t record_words;                     /* of one chain's checkpoint */
    size_t first_chain;                      /* its number, which is 0 unless the file is a shard */
};

/* Where each array begins, in bytes. Chains are numbered step * chains + chain. */
struct mc_run_offsets {
    /* [variable_count + draw_stat_count], each (chain, draw[, elements]). */
    uint64_t *draws, *warmup_draws;
    uint64_t *chain_stats; /* [chain_stat_count], each (chain[, length]) float64 */
    uint64_t draws_done;   /* (chain) int64 */
    uint64_t records;      /* /checkpoint/records: (2, chain, record_words) uint64 */
    uint64_t checksums;    /* /checksums/sums: (2, chain, words) uint64; 0 if the file has none */
    bool mislabelled;      /* the labels of its chains or checksums are damaged */
};

struct mc_run_header {
    struct mc_run_shape shape;
    size_t attribute_count;
    const struct mc_attribute *attributes;
    const struct mc_pilot *pilot; /* to be stored in a new file, or NULL */
};

/* SIZE_MAX if the shape lacks this step size. */
size_t mc_step_index(const struct mc_run_shape *shape, double step_size);

/* NULL if there is none. */
const char *mc_run_attribute(const struct mc_run_header *header, const char *name);
/* An attribute that is a whole number; 0 if there is none. */
uint64_t mc_run_count(const struct mc_run_header *header, const char *name);
