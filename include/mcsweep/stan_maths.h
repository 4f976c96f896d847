/* Functions on lanes that only Stan programs call. */
#pragma once

#include <mcsweep/special.h>

MC_INLINE mc_real mc_stan_hypot(mc_real a, mc_real b)
{
    mc_real larger = mc_max(mc_abs(a), mc_abs(b));
    mc_real scale = mc_select(larger > 0x1p500, 0x1p-600, mc_select(larger < 0x1p-500, 0x1p600, 1));
    return mc_sqrt(mc_square(a * scale) + mc_square(b * scale)) / scale;
}

/* Several times faster than SLEEF's, and good to 1e-14, but not exact for whole numbers. */
MC_INLINE mc_real mc_stan_quick_pow(mc_real x, mc_real y)
{
    mc_real exponent = y * mc_log(x), result = mc_exp(exponent);
    mc_mask usual = mc_abs(exponent) < 32;
    return mc_all(usual) ? result : mc_select(usual, result, mc_pow(x, y));
}

/* The series is several times faster than SLEEF, but its error is absolute. */
static inline mc_real mc_stan_lgamma(mc_real x)
{
    mc_mask usual = (x > 0x1p-1000) & (x < 0x1p1000);
    mc_real result = mc_select((x == 1) | (x == 2), 0, mc_lgamma_call(x));
    return mc_all(usual) ? result : mc_select(usual, result, mc_lgamma(x));
}
