/* What the columns of a CSV file of draws are: keys, statistics, variables, or of no use. */
#pragma once

#include "import/text/rows.h"

/* Whether the table has a column that numbers chains. */
bool mc_names_chains(const struct mc_table *table);

/* Describes the selected variables and the statistics in `source`, and the rows that will hold
 * them: the keys, then the statistics, then the variables. Returns the slots for mc_parse_rows.
 * Unused columns at the end are taken off the table. */
int mc_read_header(const struct mc_opener *opener, struct mc_table *table, struct mc_source *source,
                   struct mc_text_rows *rows, const size_t **slots);
