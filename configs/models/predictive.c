/* A straight line, with each row's log likelihood and a replicate of the data for each draw. */
#include <mcsweep/model.h>

struct data {
    int n;
    const double *x, *y;
};

struct parameters {
    mc_real a, b, sigma;
};

struct generated {
    mc_real *log_lik, *y_rep;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->n = mc_length(s, "x");
    d->x = mc_read_vector(s, "x", d->n);
    d->y = mc_read_vector(s, "y", d->n);
    mc_parameter(s, a);
    mc_parameter(s, b);
    mc_parameter(s, sigma, .lower = 0);
    mc_generated_vector(s, log_lik, d->n);
    mc_generated_vector(s, y_rep, d->n);
}

static mc_real gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    mc_real lp = mc_normal_lpdf(p->a, 0, 10, &g->a) + mc_normal_lpdf(p->b, 0, 10, &g->b);
    lp += mc_exponential_lpdf(p->sigma, 1, &g->sigma);
    return lp +
           mc_normal_glm_lpdf(d->y, d->x, d->n, 1, p->a, &p->b, p->sigma, &g->a, &g->b, &g->sigma);
}

static void generate(const struct data *d, const struct parameters *p, struct generated *out,
                     struct mc_rng rng)
{
    for (int i = 0; i < d->n; i++) {
        mc_real mean = p->a + p->b * d->x[i];
        out->log_lik[i] = mc_normal_lpdf(d->y[i], mean, p->sigma);
        out->y_rep[i] = mean + p->sigma * mc_draw_normal(rng);
    }
}

MC_MODEL(.setup = setup, .gradient = gradient, .generate = generate);
