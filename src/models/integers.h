/* Integer parameters, and those among them that count the rows of others.
 *
 * An integer is the whole number nearest to its coordinate. Each value so has a cell of width 1 in
 * which the density is flat, and sums over values are integrals over the coordinate. Any sampler
 * that needs no gradient is then exact as it stands, and a symmetric step of the coordinate is a
 * symmetric step of whole numbers.
 *
 * The coordinates of rows that do not exist are ignored: their values are NaN, and they have no
 * Jacobian. */
#pragma once

#include "models/model.h"

struct mc_count {
    const char *name;
    size_t coordinate, least, most;
    size_t width;       /* of a row: its part of all the variables that have this count */
    const size_t *rows; /* [most][width]: their coordinates */
};

/* Fills in model->integer and model->counts from its constraints. */
void mc_list_integers(struct mc_arena *arena, struct mc_model *model);

/* The name of the first integer parameter, or NULL. */
const char *mc_first_integer(const struct mc_model *model);

bool mc_column_exists(const struct mc_model *model, const double *point, size_t column);

/* Rounds the integers of point[parameter_columns]. */
void mc_round_integers(const struct mc_model *model, double *point);
