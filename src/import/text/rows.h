/* The rows of a text file of draws, as doubles in the spool. */
#pragma once

#include "import/format.h"
#include "import/text/lines.h"
#include "input/table.h"

#define MC_NO_SLOT SIZE_MAX

struct mc_text_table {
    struct mc_lines lines;
    struct mc_table table;
    struct mc_span above; /* all before the first row of values */
};

/* Reads as far as the first rows. */
int mc_open_text_table(const struct mc_input *input);

struct mc_text_rows {
    size_t width; /* values in a row */
    /* The first of them place it: [group,] [chain,] draw; or there are none. The group is a step
     * size, or the number of a name. */
    size_t keys;
    bool grouped, chained;
    size_t *slots; /* [field]: its place in the row */

    /* Optional: */
    size_t (*number_of)(void *context, struct mc_span name); /* for the group, from 1 */
    void *context;
    size_t warmup_slot, negated_slot; /* plus 1. Rows of warm-up are left out. */
    bool ends_lines;                  /* the file's writer is known to end every line */

    uint64_t offset;
    size_t count;
};

/* Parses the rest of the file, and sets `offset` and `count`. */
int mc_parse_rows(const struct mc_input *input, struct mc_text_rows *rows);

/* A number, NA, TRUE or FALSE, or nothing, which is NaN. */
bool mc_parse_draw(struct mc_span field, char point, double *value);

/* Sorts the rows by their keys, within the opener's memory. They may move to another offset. */
int mc_sort_rows(const struct mc_opener *opener, struct mc_text_rows *rows);

/* Gives the source a chain for each value of the keys before the draw's, sorting the rows if need
 * be. A group stands as the step size. */
int mc_find_chains(const struct mc_input *input, struct mc_text_rows *rows);

/* The columns in these slots, from `first_row`, with `stride` rows from draw to draw. */
struct mc_column *mc_locate_slots(const struct mc_opener *opener, const struct mc_text_rows *rows,
                                  struct mc_range slots, size_t first_row, size_t stride);
