/* What every chain of a run does, and the record that holds one chain between slices. */
#pragma once

#include "engine/layout.h"
#include "engine/sampler.h"

/* Where chains start: at given points, in a given range, or else in the model's range. */
struct mc_starts {
    size_t point_count;
    const double *positions; /* [point_count][dim], unconstrained */
    size_t scattered;        /* how many starts lie near them, if they are the pilot's draws */
    bool ranged;
    double low, high; /* constrained */
    size_t sharing;   /* consecutive chains with the same start */
};

/* Follows from the model, sampler and options; the same for every SIMD variant. */
struct mc_chain_format {
    size_t record_words, scratch_words;
    size_t field_count;
    const struct mc_field *fields;
    size_t stat_count;
    const struct mc_draw_stat *stats;
};

struct mc_job {
    const struct mc_model *model;
    const struct mc_sampler *sampler;
    struct mc_sampler_options options;
    const void *prepared;
    uint64_t seed, thin;
    bool save_warmup;
    struct mc_starts starts;
    struct mc_chain_format format;
};

/* All that continuing a chain needs. */
struct mc_record {
    uint64_t checksum;
    uint64_t started;
    uint64_t transitions; /* warm-up included */
    double seconds;
    uint64_t state[]; /* the saved fields of the layout, in order */
};

static inline bool mc_record_is_due(const struct mc_record *record, uint64_t target)
{
    return !record->started || record->transitions < target;
}

struct mc_local_chain {
    size_t step, place; /* in the file, from 0 */
    size_t number;      /* in the whole run, of which the file may be a shard */
    double step_size;   /* 1 if automatic */
    struct mc_record *record;
    unsigned char next_slot; /* of the checkpoint: the one without its last good record */
};

static inline uint64_t mc_after_warmup(const struct mc_job *job, uint64_t transitions)
{
    return transitions > job->options.warmup ? transitions - job->options.warmup : 0;
}

static inline uint64_t mc_draws_after(const struct mc_job *job, uint64_t transitions)
{
    return mc_after_warmup(job, transitions) / job->thin;
}

static inline uint64_t mc_warmup_draws_after(const struct mc_job *job, uint64_t transitions)
{
    return job->save_warmup ? (transitions - mc_after_warmup(job, transitions)) / job->thin : 0;
}

/* A draw is stored across arrays: one for each variable, then one for each statistic. */
static inline size_t mc_array_count(const struct mc_job *job)
{
    return job->model->variable_count + job->format.stat_count;
}

static inline size_t mc_array_bytes(const struct mc_job *job, size_t array)
{
    size_t variables = job->model->variable_count;
    return array < variables ? job->model->variables[array].size * sizeof(double)
                             : mc_stat_bytes(job->format.stats[array - variables].type);
}

static inline size_t mc_draw_bytes(const struct mc_job *job)
{
    size_t bytes = 0;
    for (size_t array = 0; array < mc_array_count(job); array++)
        bytes += mc_array_bytes(job, array);
    return bytes;
}
