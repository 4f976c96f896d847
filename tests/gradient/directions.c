/* A normal whose x / scale has the given variances along orthonormal directions, and 1 across
 * them. It asks the run to stop where x[0] is the environment's STOP_AT. */
#include <mcsweep/model.h>

#include <math.h>
#include <signal.h>
#include <stdlib.h>

struct data {
    int rank, dim;
    const double *directions, *variances, *scale;
    double stop_at;
};

struct parameters {
    mc_real *x;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->rank = mc_rows(s, "directions");
    d->dim = mc_columns(s, "directions");
    d->directions = mc_read_matrix(s, "directions", d->rank, d->dim);
    d->variances = mc_read_vector(s, "variances", d->rank);
    d->scale = mc_read_vector(s, "scale", d->dim);
    const char *stop_at = getenv("STOP_AT");
    d->stop_at = stop_at ? strtod(stop_at, NULL) : NAN;
    mc_parameter_vector(s, x, d->dim);
}

static mc_real gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    if (mc_any(p->x[0] == d->stop_at))
        raise(SIGUSR1);
    for (int i = 0; i < d->dim; i++)
        g->x[i] = p->x[i] * (-1 / d->scale[i]);
    for (int k = 0; k < d->rank; k++) {
        const double *direction = &d->directions[k * d->dim];
        mc_real change = (1 / d->variances[k] - 1) * mc_dot(direction, g->x, d->dim);
        for (int i = 0; i < d->dim; i++)
            g->x[i] += change * direction[i];
    }
    mc_real lp = {0};
    for (int i = 0; i < d->dim; i++) {
        g->x[i] *= 1 / d->scale[i];
        lp += 0.5 * p->x[i] * g->x[i];
    }
    return lp;
}

MC_MODEL(.setup = setup, .gradient = gradient);
