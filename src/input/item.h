/* The named arrays of a file. A fault in one matters only to those who need it. */
#pragma once

#include "base/arena.h"
#include "input/array.h"
#include "input/span.h"

struct mc_data_item {
    struct mc_array array;
    const char *fault; /* if not NULL, the values are unusable, and this message says why */
};

struct mc_data_items {
    struct mc_data_item *items;
    size_t count;
    const char *path;
    bool is_table;
    size_t header_line; /* of a table; 0 if it has none */
};

/* A vector for each column of a table. Without a header, the names are NULL. */
int mc_items_from_csv(struct mc_arena *arena, const char *path, struct mc_span text,
                      bool needs_header, struct mc_data_items *list, struct mc_error *err);

/* The members of an object in Stan's data format, which may hold NaN. Member k of a tuple t, or
 * of each in an array of them, is the item t.k. A NUL must follow the text. */
int mc_items_from_json(struct mc_arena *arena, const char *path, struct mc_span text,
                       struct mc_data_items *list, struct mc_error *err);

/* In a table, the columns NAME.1, NAME.2... are also the matrix NAME; and failing that, a column
 * whose name differs only in case is taken. */
bool mc_find_item(struct mc_arena *arena, struct mc_data_items list, const char *name,
                  struct mc_data_item *found);

/* "X" for the first column of such a matrix; otherwise "". */
const char *mc_matrix_name(struct mc_arena *arena, const char *column);

/* The columns side by side, as [row][column], with NaN for those that have a fault. */
double *mc_join_columns(struct mc_arena *arena, struct mc_data_items columns);
