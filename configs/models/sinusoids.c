/* An unknown number of sinusoids in normal noise, after Andrieu and Doucet (1999). */
#include <mcsweep/model.h>

enum { MOST = 6 };
static const double highest = 0.5; /* frequency */

struct data {
    int n;
    const double *t, *y;
};

struct parameters {
    mc_real k, sigma;
    mc_real *frequency, *a, *b;
};

struct derived {
    mc_real power;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->n = mc_length(s, "t");
    d->t = mc_read_vector(s, "t", d->n);
    d->y = mc_read_vector(s, "y", d->n);
    mc_parameter(s, k, .integer = true, .lower = 0, .upper = MOST);
    mc_parameter(s, sigma, .lower = 0);
    mc_parameter_vector(s, frequency, MOST, .count = "k", .lower = 0, .upper = highest);
    mc_parameter_vector(s, a, MOST, .count = "k");
    mc_parameter_vector(s, b, MOST, .count = "k");
    mc_derived(s, power);
}

/* Elements from k on are NaN, so each term is chosen with mc_select. */
static mc_real signal(const struct parameters *p, double t)
{
    mc_real sum = {0};
    for (int j = 0; mc_any(p->k > j); j++) {
        mc_real phase = 2 * MC_PI * t * mc_select(p->k > j, p->frequency[j], 0);
        sum += mc_select(p->k > j, p->a[j] * mc_cos(phase) + p->b[j] * mc_sin(phase), 0);
    }
    return sum;
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    /* A Poisson prior of mean 1 for k. */
    mc_real lp = -mc_lgamma(p->k + 1) + mc_exponential_lpdf(p->sigma, 1);
    for (int j = 0; j < MOST; j++) {
        /* Each element's prior is normalised, even the uniform one of its frequency: a constant
         * that is left out here would be counted k times, and so change the prior of k. */
        mc_real prior =
            -mc_log(highest) + mc_normal_lpdf(p->a[j], 0, 1) + mc_normal_lpdf(p->b[j], 0, 1);
        lp += mc_select(p->k > j, prior, 0);
    }
    mc_real squares = {0};
    for (int i = 0; i < d->n; i++)
        squares += mc_square(d->y[i] - signal(p, d->t[i]));
    return lp - d->n * mc_log(p->sigma) - squares / (2 * mc_square(p->sigma));
}

/* The sinusoids swap places, so only what does not depend on their order has a meaning. */
static void derive(const struct data *d, const struct parameters *p, struct derived *out)
{
    out->power = mc_splat(0);
    for (int i = 0; i < d->n; i++)
        out->power += mc_square(signal(p, d->t[i])) / d->n;
}

MC_MODEL(.setup = setup, .density = density, .derive = derive);
