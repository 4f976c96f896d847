/* Angles with the density exp(kappa cos(t - mu) + second cos 2(t - mu)), where t runs once round
 * between the bounds, and normal numbers whose mean follows the first angle. */
#include <mcsweep/model.h>

struct data {
    int angles, numbers;
    const double *kappa, *second;
    double mu, frequency;
};

struct parameters {
    mc_real *theta, *x;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->angles = mc_length(s, "kappa");
    d->kappa = mc_read_vector(s, "kappa", d->angles);
    d->second = mc_read_vector(s, "second", d->angles);
    d->numbers = mc_read_integer(s, "numbers", 0, 100);
    d->mu = mc_read_real(s, "mu");
    const double *bounds = mc_read_vector(s, "bounds", 2);
    d->frequency = 2 * M_PI / (bounds[1] - bounds[0]);
    mc_parameter_vector(s, theta, d->angles, .lower = bounds[0], .upper = bounds[1],
                        .periodic = true);
    mc_parameter_vector(s, x, d->numbers);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real lp = {0};
    for (int i = 0; i < d->angles; i++) {
        mc_real c = mc_cos(d->frequency * (p->theta[i] - d->mu));
        lp += d->kappa[i] * c + d->second[i] * (2 * c * c - 1);
    }
    for (int i = 0; i < d->numbers; i++)
        lp += mc_normal_lpdf(p->x[i], 0.5 * mc_sin(d->frequency * (p->theta[0] - d->mu)), 1);
    return lp;
}

MC_MODEL(.setup = setup, .density = density);
