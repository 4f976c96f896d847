/* The header that a model includes. docs/models.md is its manual.
 *
 *     struct data { int n; const double *y; };
 *     struct parameters { mc_real mu, sigma; };
 *
 *     static void setup(struct mc_setup *s, struct data *d)
 *     {
 *         d->n = mc_length(s, "y");
 *         d->y = mc_read_vector(s, "y", d->n);
 *         mc_parameter(s, mu);
 *         mc_parameter(s, sigma, .lower = 0);
 *     }
 *
 *     static mc_real density(const struct data *d, const struct parameters *p)
 *     {
 *         mc_real lp = mc_exponential_lpdf(p->sigma, 1);
 *         for (int i = 0; i < d->n; i++)
 *             lp += mc_normal_lpdf(d->y[i], p->mu, p->sigma);
 *         return lp;
 *     }
 *
 *     MC_MODEL(.setup = setup, .density = density);
 */
#pragma once

#include <mcsweep/counts.h>
#include <mcsweep/densities.h>
#include <mcsweep/entry.h>
#include <mcsweep/matrices.h>
#include <mcsweep/ode.h>
#include <mcsweep/regression.h>
#include <mcsweep/setup.h>
#include <mcsweep/variates.h>

/* Ends a model whose numbers are mc_real. It takes:
 *
 *   .setup     void (struct mc_setup *, struct data *)
 *   .density   mc_real (const struct data *, const struct parameters *)
 *   .gradient  the same with a third argument, a zeroed struct parameters * for the derivatives
 *   .derive    void (const struct data *, const struct parameters *, struct derived *)
 *   .generate  void (const struct data *, const struct parameters *, struct generated *,
 *                    struct mc_rng)
 *
 * The setup is required, with at least one of density and gradient. Both return the log density of
 * the parameters as they are declared: mcsweep adds the Jacobians of their constraints. */
#define MC_MODEL(...) MC_DEFINE_MODEL(mc_real, struct mc_rng, __VA_ARGS__)

/* The same with double for mc_real, and struct mc_pointwise_rng for struct mc_rng.
 * Two threads call it at once only if `.thread_safe = true`. */
#define MC_POINTWISE_MODEL(...)                                                                    \
    MC_BUILD_NOTE("pointwise", "\"yes\"");                                                         \
    MC_DEFINE_MODEL(double, struct mc_pointwise_rng, __VA_ARGS__)

/* Each takes string literals. Paths start from the model's folder. */
/* C, C++ and Fortran files, compiled in this order; also object files and archives. */
#define MC_SOURCES(...) MC_BUILD_NOTE("sources", #__VA_ARGS__)
/* Compiler options for those files. */
#define MC_FLAGS(...) MC_BUILD_NOTE("flags", #__VA_ARGS__)
/* Linker options: "-L/opt/lib", "-lgsl". */
#define MC_LIBRARIES(...) MC_BUILD_NOTE("libraries", #__VA_ARGS__)
