#include "run/fingerprint.h"

#include "base/hash.h"
#include "models/check/trial.h"

#include <math.h>

/* The last bits are left out, since the order of a parallel sum may change them. */
enum { POINTS = 3, MOST_TRIES = 100, KEPT_BITS = 36 };

/* How far from a given start the points lie, on the unconstrained scale. */
static const double nearby = 1e-3;

static double uniform(uint64_t attempt, size_t coordinate)
{
    return (double)(mc_hash(attempt, &coordinate, sizeof coordinate) >> 11) * 0x1p-53;
}

static bool choose_position(const struct mc_job *job, uint64_t attempt, double *point,
                            double *position)
{
    const struct mc_model *model = job->model;
    const struct mc_starts *starts = &job->starts;
    if (starts->ranged) {
        for (size_t i = 0; i < model->parameter_columns; i++)
            point[i] = starts->low + (starts->high - starts->low) * uniform(attempt, i);
        return mc_model_unconstrain(model, point, position, &(struct mc_error){""}) == MC_OK;
    }
    for (size_t i = 0; i < model->dim; i++) {
        double u = uniform(attempt, i), low = model->start_low[i], high = model->start_high[i];
        position[i] = starts->point_count
                          ? starts->positions[i] + (attempt ? nearby * (u - 0.5) : 0)
                          : low + (high - low) * u;
    }
    return true;
}

uint64_t mc_density_fingerprint(const struct mc_job *job)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = job->model;
    struct mc_trial trial = mc_trial_make(&arena, model);
    struct mc_model_call call = mc_trial_call(&trial);
    double *point = MC_NEW(&arena, double, model->parameter_columns);
    double *position = MC_NEW(&arena, double, model->dim), *lp = mc_trial_rows(&arena, &trial, 1);
    for (size_t lane = 0; lane < trial.lanes; lane++)
        trial.active[lane] = lane == 0 ? -1 : 0;
    uint64_t hash = 0;
    for (uint64_t attempt = 0, found = 0; attempt < MOST_TRIES && found < POINTS; attempt++) {
        if (!choose_position(job, attempt, point, position))
            continue;
        for (size_t i = 0; i < model->dim; i++)
            trial.position[i * trial.lanes] = position[i];
        model->density(model, &call, lp);
        if (!isfinite(*lp))
            continue;
        int exponent;
        double fraction = round(ldexp(frexp(*lp, &exponent), KEPT_BITS));
        double rounded = ldexp(fraction, exponent - KEPT_BITS);
        hash = mc_hash(hash + attempt, &rounded, sizeof rounded);
        found++;
    }
    return hash;
}
