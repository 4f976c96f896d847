/* Blom's scores, by the normal quantile function of Wichura (1988), "Algorithm AS 241". */
#include "stats/lane_kernels.h"

#include <mcsweep/elementary.h>

enum { TERMS = 8 };

struct rational {
    double above[TERMS], below[TERMS];
};

static const struct rational central = {
    {3.3871328727963666080e0, 1.3314166789178437745e2, 1.9715909503065514427e3,
     1.3731693765509461125e4, 4.5921953931549871457e4, 6.7265770927008700853e4,
     3.3430575583588128105e4, 2.5090809287301226727e3},
    {1, 4.2313330701600911252e1, 6.8718700749205790830e2, 5.3941960214247511077e3,
     2.1213794301586595867e4, 3.9307895800092710610e4, 2.8729085735721942674e4,
     5.2264952788528545610e3},
};

static const struct rational tail = {
    {1.42343711074968357734e0, 4.63033784615654529590e0, 5.76949722146069140550e0,
     3.64784832476320460504e0, 1.27045825245236838258e0, 2.41780725177450611770e-1,
     2.27238449892691845833e-2, 7.74545014278341407640e-4},
    {1, 2.05319162663775882187e0, 1.67638483018380384940e0, 6.89767334985100004550e-1,
     1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
     1.05075007164441684324e-9},
};

static const struct rational far_tail = {
    {6.65790464350110377720e0, 5.46378491116411436990e0, 1.78482653991729133580e0,
     2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
     2.71155556874348757815e-5, 2.01033439929228813265e-7},
    {1, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
     7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
     2.04426310338993978564e-15},
};

MC_INLINE mc_real evaluate(const struct rational *f, mc_real x)
{
    return mc_polynomial(x, f->above, TERMS) / mc_polynomial(x, f->below, TERMS);
}

/* The quantile that has probability p above it. */
MC_INLINE mc_real tail_quantile(mc_real p)
{
    mc_real r = mc_sqrt(-mc_log_of_normal(p));
    mc_real z = evaluate(&tail, r - 1.6);
    return mc_any(r > 5) ? mc_select(r > 5, evaluate(&far_tail, r - 5), z) : z;
}

/* AVX2 cannot convert these, but below 2^51 they can be added to the mantissa of a double. */
MC_INLINE mc_real load_integers(const int64_t *integers)
{
    mc_bits bits;
    memcpy(&bits, integers, sizeof bits);
    return (mc_real)(bits + (mc_bits)mc_splat(0x1.8p52)) - 0x1.8p52;
}

void mc_normal_scores(int64_t *balances, size_t count, double total, double *scores)
{
    for (size_t i = count; i % MC_LANES; i++)
        balances[i] = 0;
    double step = 0.5 / (total + 0.25);
    for (size_t i = 0; i < count; i += MC_LANES) {
        mc_real balance = load_integers(balances + i);
        mc_real q = balance * step; /* (rank - 3/8) / (total + 1/4) - 1/2 */
        mc_real z = q * evaluate(&central, mc_fma(-q, q, mc_splat(0.180625)));
        mc_mask outer = mc_abs(q) > 0.425;
        if (mc_any(outer)) {
            mc_real size = tail_quantile((total + 0.25 - mc_abs(balance)) * step);
            z = mc_select(outer, mc_select(q < 0, -size, size), z);
        }
        mc_store_lanes(scores + i, z);
    }
}
