/* One opened file of chains, whatever its format. Only the selected variables are described. */
#pragma once

#include "base/spill.h"
#include "base/stop.h"
#include "store/draws.h"
#include "store/schema.h"

/* Strides count values. */
struct mc_strided {
    const struct mc_spill *bytes;
    uint64_t offset;
    enum mc_value_type type;
    size_t step_stride, chain_stride, draw_stride;
    double missing;                           /* a value that stands for NaN, unless it is 0 */
    const struct mc_row_checksums *checksums; /* or NULL */
};

struct mc_column {
    const struct mc_strided *array; /* NULL for a statistic that these draws lack */
    size_t element;                 /* values from the start of a draw */
};

struct mc_source_chain {
    double step_size; /* or NaN */
    uint64_t seed;
    int64_t number;
    size_t step, position; /* what the strides multiply */
    size_t draws;          /* that are complete, before any selection */
};

struct mc_source {
    const char *path;
    struct mc_spill file;
    struct mc_run_header header;
    bool foreign, ensemble, unfinished; /* as in struct mc_run */
    size_t thin, discarded, superchain_size;

    struct mc_schema schema;
    const struct mc_exact *exact;
    size_t stat_count;
    struct mc_draw_stat *stats;
    struct mc_column *columns[MC_WARMUP_STATS + 1]; /* [section] */
    size_t warmup_draws;

    size_t chain_stat_count;
    struct mc_chain_stat *chain_stats;
    struct mc_column **chain_columns; /* [chain stat][element] */

    size_t chain_count;
    struct mc_source_chain *chains;
    const double *acceptances; /* [chain], if only they are known; or NULL */
};
