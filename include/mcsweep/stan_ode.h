/* A Stan program's ODE, solved together with its sensitivities. */
#pragma once

#include <mcsweep/ode.h>
#include <mcsweep/stan_runtime.h>

/* The work array starts with these, which are the same in all lanes. Then come the times, the
 * inputs (the initial state and the parameters), and for each time and state the solution and its
 * derivatives by the last `columns` inputs. */
enum {
    MC_STAN_ODE_STATES,
    MC_STAN_ODE_INPUTS,
    MC_STAN_ODE_COLUMNS,
    MC_STAN_ODE_TIMES,
    MC_STAN_ODE_RELATIVE,
    MC_STAN_ODE_ABSOLUTE,
    MC_STAN_ODE_STEPS,
    MC_STAN_ODE_START,
    MC_STAN_ODE_HEAD
};

typedef mc_real mc_stan_rates(MC_STAN_LANE_PARAMETERS);

struct mc_stan_ode {
    /* Its position is a weight for each state, the time, and the inputs with the present state. */
    mc_stan_rates *rates;
    mc_real *position, *workspace;
    long states, inputs, columns;
};

static inline void mc_stan_sensitivities(const struct data *d, const struct parameters *p,
                                         mc_real t, const mc_real *y, mc_real *dy_dt)
{
    const struct mc_stan_ode *ode = (const struct mc_stan_ode *)p;
    long n = ode->states, width = 1 + ode->columns, size = n + 1 + ode->inputs;
    long fixed = ode->inputs - ode->columns;
    mc_real gradient[2 * MC_ODE_MOST_STATES + 1], *by_input = gradient + n + 1;
    struct mc_stan_rejections rejections = {0};
    ode->position[n] = t;
    for (long i = 0; i < n; i++)
        ode->position[n + 1 + i] = y[i * width];
    for (long i = 0; i < n; i++) {
        if (i == 0 || ode->columns) {
            memset(gradient, 0, (size_t)size * sizeof *gradient);
            ode->position[i] = mc_splat(1);
            ode->rates(d, ode->position, size, gradient, ode->workspace, &rejections);
            ode->position[i] = mc_splat(0);
        }
        dy_dt[i * width] = mc_select(rejections.format == 0, gradient[i], mc_splat(NAN));
        for (long c = 0; c < ode->columns; c++) {
            mc_real rate = fixed + c < n ? mc_splat(0) : by_input[fixed + c];
            for (long j = 0; j < n; j++)
                rate = mc_fma(by_input[j], y[j * width + 1 + c], rate);
            dy_dt[i * width + 1 + c] = rate;
        }
    }
}

static __attribute__((noinline, unused)) void
mc_stan_solve(const struct data *d, mc_stan_rates *rates, mc_real *workspace, struct mc_terms work)
{
    double head[MC_STAN_ODE_HEAD];
    for (int i = 0; i < MC_STAN_ODE_HEAD; i++)
        head[i] = mc_term_at(work, i).value[0];
    mc_real position[2 * MC_ODE_MOST_STATES + 1] = {0}, y[MC_ODE_MOST_STATES] = {0};
    struct mc_stan_ode system = {rates,
                                 position,
                                 workspace,
                                 (long)head[MC_STAN_ODE_STATES],
                                 (long)head[MC_STAN_ODE_INPUTS],
                                 (long)head[MC_STAN_ODE_COLUMNS]};
    long n = system.states, width = 1 + system.columns, fixed = system.inputs - system.columns;
    long times = (long)head[MC_STAN_ODE_TIMES], at = MC_STAN_ODE_HEAD + times;
    for (long i = 0; i < system.inputs; i++)
        position[n + 1 + i] = mc_term_at(work, at++).value;
    for (long i = 0; i < n; i++) {
        y[i * width] = position[n + 1 + i];
        if (i >= fixed)
            y[i * width + 1 + i - fixed] = mc_splat(1);
    }
    /* The solver bounds the mean square of the errors, and Stan's the largest. */
    double strictness = 1 / sqrt((double)(n * width));
    struct mc_ode ode = {.rates = mc_stan_sensitivities,
                         .data = d,
                         .parameters = (const struct parameters *)&system,
                         .size = (int)(n * width),
                         .time = head[MC_STAN_ODE_START],
                         .tolerance = strictness * head[MC_STAN_ODE_RELATIVE],
                         .absolute_tolerance = strictness * head[MC_STAN_ODE_ABSOLUTE],
                         .most_steps = (int)fmin(head[MC_STAN_ODE_STEPS], INT_MAX)};
    for (long t = 0; t < times; t++) {
        mc_ode_advance(&ode, y, mc_term_at(work, MC_STAN_ODE_HEAD + t).value[0]);
        for (int i = 0; i < ode.size; i++, at++)
            if (work.plain)
                ((double *)work.values)[at] = y[i][0];
            else
                ((mc_real *)work.values)[at] = y[i];
    }
}
