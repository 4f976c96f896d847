/* What the columns of a text file of draws are: keys, statistics, variables, or of no use. */
#pragma once

#include "import/text/rows.h"

/* The first column that has one of the names, which lie between blanks, in that or else in any
 * case. MC_NO_SLOT if there is none. */
size_t mc_find_column(const struct mc_table *table, const char *names);

/* The numbers in a column of the first rows, up to the first that is none. Returns how many. */
enum { MC_SAMPLED_ROWS = 100 };
size_t mc_sample_column(const struct mc_table *table, size_t column, double *values);

/* Whether the table has a column that numbers chains, and whether this one counts its rows. */
bool mc_names_chains(const struct mc_table *table);
bool mc_counts_rows(const struct mc_table *table, size_t column);

/* Rows with a slot for none of the fields. */
struct mc_text_rows mc_empty_rows(struct mc_arena *arena, size_t fields);

/* Gives slots to the columns that number chains and draws, and to one that marks warm-up, after any
 * group. Empties the names of others that only number rows. */
int mc_place_keys(const struct mc_input *input, struct mc_text_rows *rows);

/* Describes in the source the statistics among the names, and then the selected variables. Gives
 * them the slots from rows->width on, in that order. Empty names get none. `derived` may be NULL.
 */
int mc_place_values(const struct mc_input *input, const char **names, const bool *derived,
                    size_t count, struct mc_text_rows *rows);

/* Reads a table with a row for each draw, whose keys are placed, and finds its chains. */
int mc_read_wide(const struct mc_input *input, const bool *derived, struct mc_text_rows *rows);

/* Tells the source where such rows have their values. The first `warmup` rows are that. */
void mc_locate_wide(const struct mc_input *input, const struct mc_text_rows *rows, size_t warmup,
                    size_t stride);

/* The same for rows that have one value each, at their end: those of the name with slot
 * slots[i] begin at first_rows[i]. */
void mc_locate_long(const struct mc_input *input, const struct mc_text_rows *rows,
                    const size_t *slots, const size_t *first_rows, size_t count);
