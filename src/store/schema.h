/* What one draw holds: its variables, and a name for each of their elements. */
#pragma once

#include "base/variable.h"
#include "hdf5/tables.h"

struct mc_schema {
    size_t variable_count;
    struct mc_variable *variables;
    const struct mc_axis **axes; /* [variable][axis] */
    size_t columns, omitted;     /* those that a selection left out, generated ones aside */
    const char **names;
};

/* An axis labelled first, first + 1 and so on. */
struct mc_axis mc_counted_axis(struct mc_arena *arena, const char *name, size_t length,
                               int64_t first);
/* The axes NAME_dim_0, NAME_dim_1 and so on. */
const struct mc_axis *mc_counted_axes(struct mc_arena *arena, const struct mc_variable *variable,
                                      int64_t first);

/* NaN unless the axis is labelled with numbers. */
double mc_axis_number(const struct mc_axis *axis, size_t index);

/* Appends a variable and names its columns. Start from all zeros. */
void mc_schema_add(struct mc_arena *arena, struct mc_schema *schema,
                   const struct mc_variable *variable, const struct mc_axis *axes);

/* Finds the arrays among the columns of a table: neighbours such as m[1,1], m[2,1] and so on that
 * fill a whole box. Returns, for each column of the schema, which of `names` it is. */
size_t *mc_schema_from_names(struct mc_arena *arena, const char *const *names, size_t count,
                             struct mc_schema *schema);

/* The names given to --variables. */
struct mc_filter {
    size_t count; /* 0 keeps everything */
    const char *const *patterns;
    bool *matched;
};

/* Cuts the schema down. Returns, for each column that is left, its former index. */
size_t *mc_schema_select(struct mc_arena *arena, struct mc_schema *schema,
                         const struct mc_filter *filter);
