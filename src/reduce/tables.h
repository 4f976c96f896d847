/* The result tables, row by row, for every format and for the file. */
#pragma once

#include "verdict/result.h"

enum mc_table_kind {
    MC_TABLE_CURVE,
    MC_TABLE_VARIABLES,
    MC_TABLE_CHAINS,
    MC_TABLE_COVARIANCE,
    MC_TABLE_PROBABILITIES
};

enum mc_cell_kind {
    MC_CELL_TEXT,
    MC_CELL_LABEL, /* a number that a person chose */
    MC_CELL_COUNT,
    MC_CELL_ESTIMATE,
    MC_CELL_RHAT,  /* an estimate whose third decimal matters */
    MC_CELL_SIZE,  /* an estimate whose decimals do not */
    MC_CELL_POINT, /* a list of estimates */
};

struct mc_cell {
    const char *column;
    enum mc_cell_kind kind;
    double number; /* NaN if undefined */
    double scale;  /* if positive, a person needs the number to about a hundredth of this */
    const char *text;
    const double *coordinates; /* of a point, which has `number` of them */
};

enum { MC_MAX_CELLS = 128 };

struct mc_row {
    size_t count;
    struct mc_cell cells[MC_MAX_CELLS];
};

struct mc_cell *mc_add_number(struct mc_row *row, const char *column, enum mc_cell_kind kind,
                              double number);
void mc_add_text(struct mc_row *row, const char *column, const char *text);
/* An estimate that is read against this scale. */
void mc_add_scaled(struct mc_row *row, const char *column, double number, double scale);

/* The verdict on one run, without its sentences. */
void mc_add_verdict(struct mc_arena *arena, struct mc_row *row, const struct mc_result *result);

/* Every row of a table has the same columns. Cells last only as long as the call. */
typedef void mc_row_handler(void *context, const struct mc_cell *cells, size_t count);

void mc_table_rows(const struct mc_results *results, enum mc_table_kind table,
                   mc_row_handler *handle, void *context);

/* Of the best point of a result: the likely values of its first few counts and integer scalars. */
void mc_likely_value_rows(const void *result, mc_row_handler *handle, void *context);

/* NaN if `values`, an array of the model's exact answers, is NULL. */
double mc_exact_value(const double *values, size_t index);

/* "q2.5" for 0.025. */
const char *mc_quantile_name(struct mc_arena *arena, double probability);
/* The spread against which a variable's mean and quantiles are read; a heavy tail does not swell
 * it. */
double mc_reading_scale(const struct mc_summary *variable);

/* Indices of all chains: the stuck ones, then the others, each by falling deviation. */
size_t *mc_chains_worst_first(struct mc_arena *arena, const struct mc_point *point);
