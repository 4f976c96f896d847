#include "reduce/corrections.h"

#include <string.h>

/* In standard errors. The diagnostics do not see the later draws, so those must agree. */
#define DRIFT_LIMIT 6

void mc_describe_all_draws(struct mc_point *point, const struct mc_point *whole)
{
    const struct mc_point_shape *shape = point->shape;
    for (size_t column = shape->columns; column-- > 0;) {
        struct mc_summary *own = &point->variables[column];
        const struct mc_summary *all = &whole->variables[column];
        bool constant = own->reasons & MC_REASON_CONSTANT;
        if (constant
                ? !(all->reasons & MC_REASON_CONSTANT)
                : fabs(all->mean - own->mean) > DRIFT_LIMIT * own->mcse_mean ||
                      fabs(all->sd - own->sd) > DRIFT_LIMIT * fmax(own->mcse_sd, own->mcse_mean) ||
                      isfinite(all->mean) != isfinite(own->mean)) {
            point->drifts = true;
            point->drifting_column = column;
        }
        own->mean = all->mean;
        own->sd = all->sd;
        own->q5 = all->q5;
        own->median = all->median;
        own->q95 = all->q95;
    }
    memcpy(point->quantiles, whole->quantiles,
           shape->columns * shape->probabilities * sizeof *point->quantiles);
}

/* The factor that brings an ESS within both bounds. */
static double allowed(double ess, double share, double most)
{
    return most > 0 && ess * share > most ? most / ess : share;
}

void mc_limit_ess(struct mc_point *point)
{
    const struct mc_step *step = point->step;
    double share = 1 - (double)step->shared_streams / (double)step->chains;
    double most = step->weights.kish_ess;
    for (size_t column = 0; (share < 1 || most > 0) && column < point->shape->columns; column++) {
        struct mc_summary *s = &point->variables[column];
        double bulk = allowed(s->ess_bulk, share, most), mean = allowed(s->ess_mean, share, most);
        s->ess_bulk *= bulk;
        s->ess_bulk_se *= bulk;
        s->ess_tail *= allowed(s->ess_tail, share, most);
        s->ess_mean *= mean;
        s->tau /= mean;
        s->mcse_mean /= sqrt(mean);
        s->mcse_sd /= sqrt(mean);
    }
    for (size_t i = 0; i < point->value_count; i++)
        point->values[i].mcse /= sqrt(share);
}
