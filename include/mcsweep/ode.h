/* Ordinary differential equations on lanes, by the 5(4) pair of Dormand and Prince (1980).
 * Each lane chooses its own steps, so its result does not depend on its neighbours. */
#pragma once

#include <mcsweep/abi.h>
#include <mcsweep/maths.h>

enum { MC_ODE_MOST_STATES = 128, MC_ODE_MOST_STEPS = 10000, MC_ODE_STAGES = 7 };

struct mc_ode {
    void (*rates)(const struct data *d, const struct parameters *p, mc_real t, const mc_real *y,
                  mc_real *dy_dt);
    const struct data *data;
    const struct parameters *parameters;
    int size;
    double time;               /* of the state */
    double tolerance;          /* of each step, relative and absolute; 0 means 1e-6 */
    mc_real step;              /* the next to try; 0 at first */
    double absolute_tolerance; /* 0 means the same as `tolerance` */
    int most_steps;            /* of one advance; 0 means MC_ODE_MOST_STEPS */
};

/* Given k[0], the rates at y, fills in the other stages and `next`. Returns the squared error as a
 * share of what is allowed. */
MC_INLINE mc_real mc_ode_try(const struct mc_ode *ode, mc_real t, mc_real h, const mc_real *y,
                             mc_real (*k)[MC_ODE_MOST_STATES], mc_real *next)
{
    static const double nodes[] = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
    static const double weights[][MC_ODE_STAGES] = {
        {0},
        {1. / 5},
        {3. / 40, 9. / 40},
        {44. / 45, -56. / 15, 32. / 9},
        {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
        {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
        {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}};
    static const double error_weights[] = {71. / 57600,      0,         -71. / 16695, 71. / 1920,
                                           -17253. / 339200, 22. / 525, -1. / 40};
    for (int stage = 1; stage < MC_ODE_STAGES; stage++) {
        for (int i = 0; i < ode->size; i++) {
            mc_real rate = {0};
            for (int j = 0; j < stage; j++)
                rate = mc_fma(weights[stage][j], k[j][i], rate);
            next[i] = mc_fma(h, rate, y[i]);
        }
        ode->rates(ode->data, ode->parameters, t + nodes[stage] * h, next, k[stage]);
    }
    double tolerance = ode->tolerance > 0 ? ode->tolerance : 1e-6;
    double least = ode->absolute_tolerance > 0 ? ode->absolute_tolerance / tolerance : 1;
    mc_real squares = {0};
    for (int i = 0; i < ode->size; i++) {
        mc_real error = {0};
        for (int j = 0; j < MC_ODE_STAGES; j++)
            error = mc_fma(error_weights[j], k[j][i], error);
        squares += mc_square(h * error / (tolerance * (least + mc_abs(y[i]))));
    }
    return squares / (double)ode->size;
}

/* Moves y[size] forward from ode->time to `until`. A lane that cannot get there ends in NaN. */
static inline void mc_ode_advance(struct mc_ode *ode, mc_real *y, double until)
{
    mc_real k[MC_ODE_STAGES][MC_ODE_MOST_STATES], next[MC_ODE_MOST_STATES];
    mc_real t = mc_splat(ode->time);
    mc_mask going = ode->size <= MC_ODE_MOST_STATES ? t < until : (mc_mask){0};
    if (mc_any(going))
        ode->rates(ode->data, ode->parameters, t, y, k[0]);
    for (int i = 0; i < ode->size && mc_any(going); i++)
        going &= mc_is_finite(y[i] + k[0][i]);
    int most_steps = ode->most_steps > 0 ? ode->most_steps : MC_ODE_MOST_STEPS;
    for (int steps = 0; steps < most_steps && mc_any(going); steps++) {
        mc_mask last = (ode->step == 0) | (ode->step >= until - t);
        mc_real h = mc_select(last, until - t, ode->step);
        mc_real error = mc_ode_try(ode, t, h, y, k, next);
        mc_mask good = going & (error <= 1);
        for (int i = 0; i < ode->size; i++) {
            y[i] = mc_select(good, next[i], y[i]);
            k[0][i] = mc_select(good, k[MC_ODE_STAGES - 1][i], k[0][i]);
        }
        /* An error that is NaN gets the smallest factor. */
        mc_real step = h * mc_min(5, mc_max(0.9 * mc_exp(-0.1 * mc_log(error)), 0.2));
        /* A step that was cut short to end on time says little about the next. */
        ode->step = mc_select(going & ~(good & last & (step < ode->step)), step, ode->step);
        t = mc_select(good, mc_select(last, until, t + h), t);
        going &= (t < until) & (t + ode->step > t);
    }
    for (int i = 0; i < ode->size; i++)
        y[i] = mc_select(t == until, y[i], NAN);
    ode->time = until;
}
