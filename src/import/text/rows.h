/* The rows of a CSV file of draws, as doubles in the spool. */
#pragma once

#include "base/external_sort.h"
#include "import/format.h"
#include "import/text/lines.h"
#include "input/table.h"

#define MC_NO_SLOT SIZE_MAX

struct mc_text_rows {
    size_t width; /* values in a row */
    size_t keys;  /* the first of them, which place it: [step size,] chain, draw; or none */
    uint64_t offset;
    size_t count;
};

/* Parses the rest of the file. Field i goes to place slots[i] of its row. With `ends_lines`, the
 * file's writer is known to end every line. */
int mc_parse_rows(const struct mc_opener *opener, struct mc_lines *lines,
                  const struct mc_table *table, const size_t *slots, bool ends_lines,
                  struct mc_text_rows *rows);

/* A number, NA, TRUE or FALSE, or nothing, which is NaN. */
bool mc_parse_draw(struct mc_span field, char point, double *value);

/* Sorts the rows by their keys, within the opener's memory. They may move to another offset. */
int mc_sort_rows(const struct mc_opener *opener, struct mc_text_rows *rows);
