/* Ends the C that mcsweep makes from a Stan program, which has defined `struct data`, `prepare`,
 * `density`, `outputs`, `unconstrain` and MC_STAN_NORMALISED. */
#pragma once

/* The workspace ends with room for a gradient that nobody asked for. */
static void *mc_stan_set_up(struct mc_stan_setup *s)
{
    struct mc_stan_run run = {.setup = s};
    struct data *d = mc_stan_allocate(&run, 1, sizeof *d);
    prepare(&run, d);
    d->spare_gradient = run.workspace;
    s->dim = (size_t)d->dim;
    s->workspace = (size_t)(run.workspace + d->dim);
    return d;
}

static void mc_stan_density(struct mc_stan_call *call, const void *position, void *lp,
                            void *gradient)
{
    const struct data *d = call->instance;
    struct mc_stan_rejections r = {0};
    mc_real *slopes = gradient ? gradient : (mc_real *)call->workspace + d->spare_gradient;
    memset(slopes, 0, (size_t)d->dim * sizeof *slopes);
    *(mc_real *)lp = density(d, position, d->dim, slopes, call->workspace, &r);
    for (unsigned left = mc_lane_bits(r.format != 0) & call->lanes; left; left &= left - 1) {
        int lane = __builtin_ctz(left);
        mc_stan_fail(&(struct mc_stan_run){.call = call, .lane = lane},
                     r.fatal[lane] ? MC_STAN_CHECK_FATAL : MC_STAN_CHECK_REJECT,
                     (const char *)(uintptr_t)r.format[lane], r.numbers[0][lane],
                     r.numbers[1][lane], r.numbers[2][lane]);
    }
}

static void mc_stan_each_lane(struct mc_stan_call *call,
                              bool (*function)(MC_STAN_SCALAR_PARAMETERS), const void *position,
                              const void *values, struct mc_rng rng)
{
    for (unsigned left = call->lanes; left; left &= left - 1) {
        struct mc_stan_run run = {.call = call, .lane = __builtin_ctz(left), .rng = rng};
        run.rng.lanes = 1U << run.lane;
        function(&run, call->instance, (mc_real *)position, (mc_real *)values, run.lane,
                 rng.next != NULL);
        while (run.blocks) {
            void **next = *run.blocks;
            free((void *)run.blocks);
            run.blocks = next;
        }
    }
}

static void mc_stan_constrain(struct mc_stan_call *call, const void *position, void *values)
{
    mc_stan_each_lane(call, outputs, position, values, (struct mc_rng){0});
}

static void mc_stan_generate(struct mc_stan_call *call, const void *position, struct mc_rng rng,
                             void *values)
{
    mc_stan_each_lane(call, outputs, position, values, rng);
}

static void mc_stan_unconstrain(struct mc_stan_call *call, const void *values, void *position)
{
    mc_stan_each_lane(call, unconstrain, position, values, (struct mc_rng){0});
}

MC_STAN_PROGRAM(.normalised = MC_STAN_NORMALISED, .setup = mc_stan_set_up,
                .density = mc_stan_density, .constrain = mc_stan_constrain,
                .generate = mc_stan_generate, .unconstrain = mc_stan_unconstrain);
