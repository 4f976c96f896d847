/* One planet on an eccentric orbit, fitted to its star's radial velocities. The priors are flat. */
#include <mcsweep/model.h>

struct data {
    int n;
    const double *time, *velocity, *error;
};

struct parameters {
    mc_real period, amplitude, eccentricity, omega, periastron, offset;
};

static void setup(struct mc_setup *s, struct data *d)
{
    d->n = mc_length(s, "time");
    d->time = mc_read_vector(s, "time", d->n);
    d->velocity = mc_read_vector(s, "velocity", d->n);
    d->error = mc_read_vector(s, "error", d->n);
    mc_parameter(s, period, .lower = 17, .upper = 17.6);
    mc_parameter(s, amplitude, .lower = 0, .start = {15, 35});
    mc_parameter(s, eccentricity, .lower = 0, .upper = 0.9);
    mc_parameter(s, omega, .lower = -MC_PI, .upper = MC_PI);
    mc_parameter(s, periastron, .lower = 197, .upper = 213);
    mc_parameter(s, offset, .start = {-12410, -12390});
}

static mc_real velocity_at(double time, const struct parameters *p)
{
    /* Newton's method on Kepler's equation gives the eccentric anomaly. */
    mc_real e = p->eccentricity, mean = 2 * MC_PI * (time - p->periastron) / p->period;
    mc_real anomaly = mean + e * mc_sin(mean);
    for (int k = 0; k < 4; k++)
        anomaly -= (anomaly - e * mc_sin(anomaly) - mean) / (1 - e * mc_cos(anomaly));
    mc_real cosine = mc_cos(anomaly), radius = 1 - e * cosine;
    mc_real along = (cosine - e) / radius + e,
            across = mc_sqrt(1 - e * e) * mc_sin(anomaly) / radius;
    return p->offset + p->amplitude * (along * mc_cos(p->omega) - across * mc_sin(p->omega));
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real lp = {0};
    for (int i = 0; i < d->n; i++)
        lp += mc_normal_lpdf(d->velocity[i], velocity_at(d->time[i], p), d->error[i]);
    return lp;
}

MC_MODEL(.setup = setup, .density = density);
