/* Finds the table in a file as people save it: its separator, decimal mark and header. */
#pragma once

#include "input/csv.h"

struct mc_table {
    const char *path;
    size_t columns;
    const char **names; /* NULL without a header; an unnamed column has "" */
    size_t header_line;
    char *points;       /* each column's decimal mark, or NUL if it is in doubt */
    struct mc_csv rows; /* before the first row of values */
};

/* Skips comments and titles. `path` is only for messages. */
int mc_table_find(struct mc_arena *arena, const char *path, struct mc_span text,
                  struct mc_table *table, struct mc_error *err);

/* For a file whose first line of text cannot be a mere title. */
int mc_table_require_header(struct mc_arena *arena, struct mc_table *table, struct mc_error *err);
