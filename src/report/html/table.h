/* Tables of a page. */
#pragma once

#include "reduce/tables.h"
#include "report/html/focus.h"

#include <stdio.h>

/* Start from an arena and zeros. */
struct mc_html_table {
    struct mc_arena *arena;
    size_t row_count, column_count;
    struct mc_html_row *rows;
    struct mc_html_column *columns;
    const char *link; /* optional: where the name of the next row leads */
};

/* The first row names the columns and says which hold numbers. */
void mc_table_add(struct mc_html_table *table, const struct mc_cell *cells, size_t count,
                  bool marked);
/* Columns without any value are left out, and the others explained. */
void mc_table_write(FILE *out, const struct mc_html_table *table, const char *class);

/* About `most` of the step sizes. Returns how many. */
size_t mc_write_curve_table(FILE *out, const struct mc_result *result, size_t most);

/* The likely values of integers, at the best step size. */
void mc_write_probability_table(FILE *out, const struct mc_result *result);

/* A row for each of these columns at each of these points, with the best point's marked. */
void mc_write_summary_table(FILE *out, const struct mc_focus *focus,
                            const struct mc_point *const *points, size_t point_count,
                            const size_t *columns, size_t column_count);
