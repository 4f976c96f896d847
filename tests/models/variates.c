/* A standard normal, with one generated quantity for each variate. POINTWISE makes it pointwise. */
#include <mcsweep/model.h>

#ifdef POINTWISE
typedef double number;
typedef struct mc_pointwise_rng stream;
#define MODEL MC_POINTWISE_MODEL
#else
typedef mc_real number;
typedef struct mc_rng stream;
#define MODEL MC_MODEL
#endif

struct data {
    bool generates, invalid;
};

struct parameters {
    number x;
};

struct derived {
    number twice;
};

struct generated {
    number x_rep, *draws, *invalid, log_lik;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->generates = mc_read_real_or(s, "generates", 1);
    d->invalid = mc_read_real_or(s, "invalid", 0);
    mc_parameter(s, x);
    mc_derived(s, twice);
    if (!d->generates)
        return;
    mc_generated(s, x_rep);
    mc_generated_vector(s, draws, 14);
    mc_generated(s, log_lik);
    mc_generated_vector(s, invalid, d->invalid ? 7 : 0);
}

static number density(const struct data *d, const struct parameters *p)
{
    (void)d;
    return -0.5 * p->x * p->x;
}

static void derive(const struct data *d, const struct parameters *p, struct derived *out)
{
    (void)d;
    out->twice = 2 * p->x;
}

static void generate(const struct data *d, const struct parameters *p, struct generated *out,
                     stream rng)
{
    if (!d->generates)
        return;
    out->x_rep = p->x + mc_draw_normal(rng);
    out->log_lik = density(d, p);
    number *draw = out->draws;
    *draw++ = mc_draw_uniform(rng);
    *draw++ = mc_draw_gamma(rng, 0.3);
    *draw++ = mc_draw_student_t(rng, 1.5);
    *draw++ = mc_draw_beta(rng, 0.2, 3);
    *draw++ = mc_draw_bernoulli(rng, 0.3);
    *draw++ = mc_draw_binomial(rng, 9, 0.4);
    *draw++ = mc_draw_binomial(rng, 101, 0.03);
    *draw++ = mc_draw_binomial(rng, 1e9, 0.7);
    *draw++ = mc_draw_poisson(rng, 0.5);
    *draw++ = mc_draw_poisson(rng, 31);
    *draw++ = mc_draw_poisson(rng, 33);
    *draw++ = mc_draw_poisson(rng, 1e12);
    *draw++ = mc_draw_neg_binomial(rng, 40, 2);
    *draw = mc_draw_poisson(rng, 0) + mc_draw_binomial(rng, 99, 0) + mc_draw_binomial(rng, 99, 1);
    if (d->invalid) {
        draw = out->invalid;
        *draw++ = mc_draw_student_t(rng, 0);
        *draw++ = mc_draw_beta(rng, -0.5, 1);
        *draw++ = mc_draw_bernoulli(rng, 1.5);
        *draw++ = mc_draw_binomial(rng, 2.5, 0.5);
        *draw++ = mc_draw_poisson(rng, -1);
        *draw++ = mc_draw_poisson(rng, INFINITY);
        *draw = mc_draw_neg_binomial(rng, 1, 0);
    }
}

MODEL(.setup = setup, .density = density, .derive = derive, .generate = generate);
