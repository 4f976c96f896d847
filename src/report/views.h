/* Results as text, CSV and JSON. The caller checks the stream for errors. */
#pragma once

#include "reduce/tables.h"

#include <stdio.h>

/* For a terminal: the curve, the verdict, and the variables at the best step size. */
void mc_print_overview(FILE *out, const struct mc_result *result);
/* Those of several runs, if they have any. */
void mc_print_evidences(FILE *out, const struct mc_results *results);
void mc_print_table(FILE *out, const struct mc_results *results, enum mc_table_kind table);

void mc_write_csv_text(FILE *out, const char *text);
void mc_write_csv(FILE *out, const struct mc_results *results, enum mc_table_kind table);

/* An array with an object for each row. */
void mc_write_json(FILE *out, const struct mc_results *results, enum mc_table_kind table);
/* An object with the verdicts, the curve and the variables. */
void mc_write_json_overview(FILE *out, const struct mc_results *results);
