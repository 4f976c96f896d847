/* 1% of the mass is a blob at z = 0. The rest is a banana at z = 2, whose peak is a long climb from
 * the starts. Across the banana the density is normal, or has a cusp. */
#include <mcsweep/model.h>

struct data {
    double far, width, cusp, sd;
};

struct parameters {
    mc_real z, x, y;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->far = mc_read_real_or(s, "far", 40);
    d->width = mc_read_real_or(s, "width", 0.05);
    d->cusp = mc_read_real_or(s, "cusp", 0);
    d->sd = mc_read_real_or(s, "sd", 1e-5);
    mc_parameter(s, z);
    mc_parameter(s, x);
    mc_parameter(s, y);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real blob = mc_normal_lpdf(p->z, 0, d->sd) + mc_normal_lpdf(p->x, 0, 0.1) +
                   mc_normal_lpdf(p->y, 0, 0.1);
    mc_real off = p->y - p->x * p->x;
    mc_real across =
        d->cusp ? -mc_abs(off) / d->width - log(2 * d->width) : mc_normal_lpdf(off, 0, d->width);
    mc_real banana = mc_normal_lpdf(p->z, 2, d->sd) + mc_normal_lpdf(p->x, d->far, 1) + across;
    return mc_log_sum_exp(log(0.01) + blob, log(0.99) + banana);
}

MC_MODEL(.setup = setup, .density = density);
