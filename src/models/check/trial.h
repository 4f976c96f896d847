/* One vector of points at which to try a model, from plain code that knows no lane type.
 * An array of rows holds row r of lane l at [r * lanes + l]. */
#pragma once

#include "models/model.h"

struct mc_trial {
    const struct mc_model *model;
    size_t lanes;
    size_t points;   /* that mc_trial_draw looks for */
    int64_t *active; /* the lanes whose density is finite */
    double *position;
    struct mc_model_thread *thread;
};

struct mc_trial mc_trial_make(struct mc_arena *arena, const struct mc_model *model);
double *mc_trial_rows(struct mc_arena *arena, const struct mc_trial *trial, size_t rows);
struct mc_model_call mc_trial_call(const struct mc_trial *trial);

/* [count][parameter_columns], whatever their density. */
double *mc_points_in_start_range(struct mc_arena *arena, const struct mc_model *model,
                                 size_t count);

/* Puts each point somewhere in the start range, whatever its density. */
void mc_trial_scatter(struct mc_trial *trial);

/* Looks for points of finite density in the start range, and then close to `start`, a position that
 * may be NULL. Returns whether it found any. */
bool mc_trial_draw(struct mc_trial *trial, uint64_t seed, const double *start);

/* Follows the gradient for a second at most, and leaves each point by the highest place it found.
 */
void mc_trial_climb(struct mc_trial *trial);

/* "sigma" or "beta[2]". */
const char *mc_column_name(struct mc_arena *arena, const struct mc_model *model, size_t column);
/* "a = 1, b[1] = 2", cut short if it is long. */
const char *mc_trial_point_text(struct mc_arena *arena, const struct mc_trial *trial, size_t lane);

/* Fills rows[count][1 + dim] with lp and the gradient at positions[count][dim], for up to `lanes`
 * points. The gradient is by central differences if the model has none, and NaN unless lp is
 * finite. A rejection gives -Inf. */
int mc_trial_evaluate(struct mc_trial *trial, const double *positions, size_t count, double *rows,
                      struct mc_error *err);

/* The model's reason for a rejection or a NaN there, or "". */
const char *mc_model_reason(struct mc_arena *arena, const struct mc_model *model,
                            const double *position);
