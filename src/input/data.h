/* A model's data: named arrays from a CSV file, a JSON file in Stan's format, and `set`.
 * A CSV column is a vector, and the columns X.1, X.2... (or X[1], X_1, X1) are also the matrix X.
 * Every failure is MC_BAD_INPUT. */
#pragma once

#include "base/arena.h"
#include "input/array.h"

#include <stdbool.h>
#include <stdint.h>

#define MC_ANY_LENGTH SIZE_MAX
#define MC_ANY_AXES SIZE_MAX

struct mc_data;

/* `path` may be NULL. Items of `set` hide the file's. Lookups go on using `arena`. */
int mc_data_open(struct mc_arena *arena, const char *path, const struct mc_array *set,
                 size_t set_count, struct mc_data **data, struct mc_error *err);

bool mc_data_has(struct mc_data *data, const char *name);

/* Every name that it has, once, with those of the matrices that columns make. */
const char **mc_data_names(struct mc_data *data, size_t *count);

/* Gives the item with exactly `axes` axes, whose lengths are `shape[axes]` except where that is
 * MC_ANY_LENGTH or `shape` is NULL. Axes of length 1 are added or dropped at the end to fit, so a
 * number serves as a vector of one. MC_ANY_AXES takes the item as it is. No value is NaN. */
int mc_data_get(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                struct mc_array *array, struct mc_error *err);

/* The same, but a JSON file may give NaN, as Stan allows. */
int mc_data_get_with_nan(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                         struct mc_array *array, struct mc_error *err);

/* As mc_data_get, for an item whose values must be whole numbers that fit an int. */
int mc_data_get_integers(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                         struct mc_array *array, struct mc_error *err);

/* Once the model has read its data: refuses an item of `set` that it did not read, and a file of
 * which it read nothing. */
int mc_data_check_used(const struct mc_data *data, const char *model, struct mc_error *err);

/* Of the names and values that were read, whatever file or format they came from. */
uint64_t mc_data_hash(const struct mc_data *data);
