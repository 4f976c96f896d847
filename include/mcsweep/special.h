/* Special functions behind distribution functions, on lanes. A lane's iteration ends by its own
 * values alone. An argument that is NaN or out of range gives NaN, as does a series that would need
 * over MC_MOST_TERMS terms. */
#pragma once

#include <mcsweep/terms.h>

enum { MC_MOST_TERMS = 100000 };

/* log(1 - exp(x)) for x <= 0 (Mächler 2012). */
static inline mc_real mc_log1m_exp(mc_real x)
{
    return mc_select(x > -0.693, mc_log(-mc_expm1(x)), mc_log1p(-mc_exp(x)));
}

/* The derivative of digamma, by the same steps. */
static inline mc_real mc_trigamma(mc_real x)
{
    static const double bernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                       5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};
    mc_mask reflected = x <= 0;
    mc_real y = mc_select(reflected, 1 - x, x), result = {0};
    for (int i = 9; i >= 0; i--)
        result += 1 / mc_square(y + (double)i);
    mc_real inverse = 1 / (y + 10), square = inverse * inverse;
    result += inverse + square * (0.5 + inverse * mc_polynomial(square, bernoulli, 8));
    if (!mc_any(reflected))
        return result;
    mc_real sine = mc_sin(MC_PI * (x - mc_round(x)));
    return mc_select(reflected, mc_square(MC_PI / sine) - result, result);
}

/* The logarithm of the beta function. With a large argument, three lgammas would cancel. */
static inline mc_real mc_lbeta(mc_real a, mc_real b)
{
    mc_real small = mc_min(a, b), large = mc_max(b, a);
    mc_real rise =
        mc_select((small == 0) | (large == INFINITY), small * large, mc_log_rising(large, small));
    return mc_select(small >= 0, mc_lgamma(small) - rise, NAN);
}

/* log(x) less digamma(x), for x >= 10. */
MC_INLINE mc_real mc_digamma_tail(mc_real x)
{
    static const double series[] = {1. / 12,  -1. / 120,     1. / 252, -1. / 240,
                                    1. / 132, -691. / 32760, 1. / 12};
    mc_real inverse = 1 / x, square = inverse * inverse;
    return mc_fma(square, mc_polynomial(square, series, 7), 0.5 * inverse);
}

/* 1 / x + ... + 1 / (x + 9), with the terms paired from the ends. */
MC_INLINE mc_real mc_ten_inverses(mc_real x)
{
    mc_real r = 1 / (x + 10), a = x * r, ends = a * (a + 9 * r), q = r * r;
    mc_real b = ends + 8 * q, c = ends + 14 * q, d = ends + 18 * q, e = ends + 20 * q;
    mc_real bc = b * c, de = d * e, rest = (b + c) * de + (d + e) * bc;
    return (2 * a + 9 * r) * r * (bc * de + ends * rest) / (ends * bc * de);
}

/* digamma(x + k) - digamma(x) for x > 0 and k >= 0, without the cancellation at large x. */
static inline mc_real mc_digamma_rise(mc_real x, mc_real k)
{
    return mc_log1p(k / (x + 10)) + (mc_digamma_tail(x + 10) - mc_digamma_tail(x + k + 10)) +
           (mc_ten_inverses(x) - mc_ten_inverses(x + k));
}

/* A value and its derivative by one parameter. */
struct mc_dual {
    mc_real value, slope;
};

/* The logarithm of b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
struct mc_fraction {
    struct mc_dual c, d;
    mc_real value, log_slope;
    mc_mask going;
};

MC_INLINE struct mc_fraction mc_fraction_begin(struct mc_dual b0, mc_mask wanted)
{
    return (struct mc_fraction){b0, {{0}, {0}}, b0.value, b0.slope / b0.value, wanted};
}

MC_INLINE void mc_fraction_extend(struct mc_fraction *f, struct mc_dual a, struct mc_dual b)
{
    mc_real d = 1 / (b.value + a.value * f->d.value), ratio = a.value / f->c.value;
    mc_real log_d_slope = -d * (b.slope + a.slope * f->d.value + a.value * f->d.slope);
    f->d = (struct mc_dual){d, d * log_d_slope};
    f->c = (struct mc_dual){b.value + ratio, b.slope + (a.slope - ratio * f->c.slope) / f->c.value};
    mc_real factor = f->c.value * d, step = f->c.slope / f->c.value + log_d_slope;
    f->value = mc_select(f->going, f->value * factor, f->value);
    f->log_slope += mc_select(f->going, step, 0);
    f->going &= (mc_abs(factor - 1) > 0x1p-51) | (mc_abs(step) > 0x1p-44 * mc_abs(log_d_slope));
}

MC_INLINE struct mc_dual mc_fraction_log(const struct mc_fraction *f)
{
    return (struct mc_dual){mc_select(f->going, NAN, mc_log(f->value)), f->log_slope};
}

/* From the logarithm of one tail to that of the other, in the lanes of `other`. */
static inline struct mc_dual mc_other_tail(struct mc_dual tail, mc_mask other)
{
    mc_real rest = mc_log1m_exp(mc_min(0, tail.value));
    return (struct mc_dual){mc_select(other, rest, tail.value),
                            tail.slope * mc_select(other, -mc_exp(tail.value - rest), 1)};
}

/* The logarithm of the regularised incomplete gamma function P(a, x) or, if `upper`, of Q(a, x);
 * and its derivative by a (DLMF 8.7.1 and 8.9.2). */
static inline struct mc_dual mc_log_gamma_tail(mc_real a, mc_real x, bool upper)
{
    mc_mask valid = (a > 0) & (a < INFINITY) & (x >= 0), below = x < a + 1;
    mc_mask inside = valid & (x > 0) & (x < INFINITY), going = inside & below;
    mc_real term = 1 / a, log_term_slope = -term, sum = term, sum_slope = -term * term;
    for (double n = 1; n < MC_MOST_TERMS && mc_any(going); n++) {
        mc_real inverse = 1 / (a + n);
        term = mc_select(going, term * x * inverse, 0);
        log_term_slope -= inverse;
        sum += term;
        sum_slope += term * log_term_slope;
        going &= term > 0x1p-56 * sum;
    }
    mc_real minus_one = mc_splat(-1);
    struct mc_fraction f =
        mc_fraction_begin((struct mc_dual){x - a + 1, minus_one}, inside & ~below);
    for (double n = 1; n < MC_MOST_TERMS && mc_any(f.going); n++)
        mc_fraction_extend(&f, (struct mc_dual){n * (a - n), mc_splat(n)},
                           (struct mc_dual){x - a + (2 * n + 1), minus_one});
    struct mc_dual above = mc_fraction_log(&f);

    mc_real excess = (x - a) / a, log_x = mc_log(x);
    mc_real front = mc_select((a >= 10) & (mc_abs(excess) < 0.5),
                              a * (mc_log1p(excess) - excess) + 0.5 * mc_log(a) - MC_LOG_SQRT_2PI -
                                  mc_stirling_error(a),
                              a * log_x - x - mc_lgamma(a));
    mc_real value = front + mc_select(below, mc_log(sum), -above.value);
    mc_real slope = log_x - mc_digamma(a) + mc_select(below, sum_slope / sum, -above.slope);
    struct mc_dual tail = {mc_select(valid & ~going, mc_select(inside, value, -INFINITY), NAN),
                           mc_select(inside, slope, 0)};
    return mc_other_tail(tail, upper ? below : ~below);
}

#define mc_log_gamma_p(a, x) mc_log_gamma_tail(MC_REAL(a), MC_REAL(x), false).value
#define mc_log_gamma_q(a, x) mc_log_gamma_tail(MC_REAL(a), MC_REAL(x), true).value
#define mc_log_gamma_p_by_a(a, x) mc_log_gamma_tail(MC_REAL(a), MC_REAL(x), false).slope
#define mc_log_gamma_q_by_a(a, x) mc_log_gamma_tail(MC_REAL(a), MC_REAL(x), true).slope

/* The logarithm of the regularised incomplete beta function, and its derivative by b if `by_b`,
 * else by a. y is 1 - x, given apart so that neither loses digits (DLMF 8.17.22). */
static inline struct mc_dual mc_log_beta_tail(mc_real a0, mc_real b0, mc_real x0, mc_real y0,
                                              bool by_b)
{
    mc_mask valid = (a0 > 0) & (b0 > 0) & (a0 + b0 < INFINITY) & (x0 >= 0) & (y0 >= 0);
    mc_mask inside = valid & (x0 > 0) & (y0 > 0), swap = x0 * (b0 + 1) > y0 * (a0 + 1);
    mc_real a = mc_select(swap, b0, a0), b = mc_select(swap, a0, b0);
    mc_real x = mc_select(swap, y0, x0), y = mc_select(swap, x0, y0);
    mc_real da = mc_indicator(by_b ? swap : ~swap), db = 1 - da;

    /* The fraction's odd part, with 1 + d(1) written so that it does not cancel near x = 1. */
    mc_real excess = a * y - b * x + 1, excess_slope = da * y - db * x, first = excess / (a + 1);
    struct mc_fraction f =
        mc_fraction_begin((struct mc_dual){first, (excess_slope - first * da) / (a + 1)}, inside);
    for (double m = 1; m < MC_MOST_TERMS && mc_any(f.going); m++) {
        mc_real to_low = 1 / (a + (2 * m - 2)), to_middle = 1 / (a + (2 * m - 1));
        mc_real to_high = 1 / (a + 2 * m), to_top = 1 / (a + (2 * m + 1));
        mc_real odd = (a + (m - 1)) * to_low * (a + b + (m - 1)) * to_middle * x;
        mc_real log_odd_slope =
            da * (1 / (a + (m - 1)) - to_low - to_middle) + 1 / (a + b + (m - 1));
        mc_real scale = m * x * to_middle * to_high, even = scale * (b - m);
        mc_real even_slope = scale * db - even * da * (to_middle + to_high);
        mc_real part = excess + m * (1 + y),
                next = ((a + m) * part + m * (a + 2 * m + 1)) * to_high * to_top;
        mc_real next_slope = (da * (part + m) + (a + m) * excess_slope) * to_high * to_top -
                             next * da * (to_high + to_top);
        mc_fraction_extend(&f,
                           (struct mc_dual){odd * even, odd * (even_slope + even * log_odd_slope)},
                           (struct mc_dual){even + next, even_slope + next_slope});
    }
    struct mc_dual fraction = mc_fraction_log(&f);

    mc_real log_x = mc_select(x < y, mc_log(x), mc_log1p(-y));
    mc_real log_y = mc_select(x < y, mc_log1p(-x), mc_log(y));
    mc_real value = a * log_x + b * log_y - mc_log(a) - mc_lbeta(a, b) - fraction.value;
    mc_real slope = da * (log_x - 1 / a) + db * log_y +
                    mc_digamma_rise(by_b ? b0 : a0, by_b ? a0 : b0) - fraction.slope;
    struct mc_dual tail = {mc_select(valid, mc_select(inside, value, -INFINITY), NAN),
                           mc_select(inside, slope, 0)};
    return mc_other_tail(tail, swap);
}

#define MC_BETA_TAIL(a, b, x, y, by_b)                                                             \
    mc_log_beta_tail(MC_REAL(a), MC_REAL(b), MC_REAL(x), MC_REAL(y), by_b)
#define mc_log_inc_beta(a, b, x, y) MC_BETA_TAIL(a, b, x, y, false).value
#define mc_log_inc_beta_by_a(a, b, x, y) MC_BETA_TAIL(a, b, x, y, false).slope
#define mc_log_inc_beta_by_b(a, b, x, y) MC_BETA_TAIL(a, b, x, y, true).slope

/* The normal quantile of exp(log_p), by Newton's method from Abramowitz and Stegun's 26.2.23. */
static inline mc_real mc_inv_log_phi(mc_real log_p)
{
    mc_mask upper = log_p > -0.693;
    mc_real tail = mc_select(upper, mc_log1m_exp(log_p), log_p), t = mc_sqrt(-2 * tail);
    mc_real x = mc_polynomial(t, (const double[]){2.515517, 0.802853, 0.010328}, 3) /
                    mc_polynomial(t, (const double[]){1, 1.432788, 0.189269, 0.001308}, 4) -
                t;
    for (int i = 0; i < 3; i++) {
        mc_real reached = mc_log_phi(x);
        mc_real ratio = mc_exp(reached + 0.5 * x * x + MC_LOG_SQRT_2PI);
        x -= (reached - tail) * mc_select(x < -1000, -1 / x, ratio);
    }
    x = mc_select(t > 1e10, -t, x);
    return mc_select(upper, -x, x);
}

/* The logarithm of the modified Bessel function I of an order and argument from 0 on (DLMF 10.25.2,
 * and 10.40.1 for a large argument). */
static inline mc_real mc_log_bessel_i(mc_real order, mc_real x)
{
    mc_mask valid = (order >= 0) & (x >= 0), large = x > 25 + 0.5 * order * order;
    mc_real term = mc_splat(1), sum = term, scalings = {0};
    mc_mask going = valid;
    for (double k = 1; k < MC_MOST_TERMS && mc_any(going); k++) {
        term *= mc_select(large, (k - 0.5 - order) * (k - 0.5 + order) / (2 * k * x),
                          0.25 * x * x / (k * (k + order)));
        term = mc_select(going, term, 0);
        sum += term;
        going &= mc_abs(term) > 0x1p-56 * sum;
        mc_mask huge = sum > 0x1p500;
        term = mc_select(huge, 0x1p-500 * term, term);
        sum = mc_select(huge, 0x1p-500 * sum, sum);
        scalings += mc_indicator(huge);
    }
    mc_real power = mc_select(order == 0, 0, order * mc_log(0.5 * x));
    mc_real front = mc_select(large, x - 0.5 * mc_log(mc_min(0x1p1023, x)) - MC_LOG_SQRT_2PI,
                              power - mc_lgamma(order + 1) + scalings * (500 * M_LN2));
    return mc_select(valid & ~going, front + mc_log(sum), NAN);
}

/* Owen's T. A slope above 1 becomes its inverse (Owen 1956, 2.3). The integrand is even, so half of
 * a Gauss-Legendre rule serves, over the range where it is not negligible. */
static inline mc_real mc_owens_t(mc_real h, mc_real slope)
{
    static const double rule[][2] = {
        {0.035289236964135356, 0.07054915778935407}, {0.10569190170865325, 0.07019768547355822},
        {0.17556801477551678, 0.06949649186157258},  {0.24456945692820126, 0.06844907026936665},
        {0.3123524665027858, 0.06706063890629366},   {0.37857935201470716, 0.06533811487918144},
        {0.4429201745254115, 0.06329007973320386},   {0.5050543913882023, 0.06092673670156197},
        {0.5646724531854708, 0.05825985987759549},   {0.6214773459035758, 0.055302735563728056},
        {0.6751860706661224, 0.05207009609170446},   {0.725531053660717, 0.048578046448352036},
        {0.7722614792487559, 0.04484398408197003},   {0.815144539645135, 0.04088651231034622},
        {0.8539665950047104, 0.03672534781380887},   {0.8885342382860432, 0.03238122281206982},
        {0.9186752599841758, 0.02787578282128101},   {0.9442395091181941, 0.02323148190201921},
        {0.9650996504224931, 0.01847148173681475},   {0.981151833077914, 0.013619586755579985},
        {0.9923163921385159, 0.008700481367524843},  {0.9985402006367742, 0.0037454048031127776}};
    mc_real a = mc_abs(slope), near = mc_abs(h), far = mc_select(h == 0, 0, a * near);
    mc_mask steep = a > 1;
    h = mc_select(steep, far, near);
    mc_real end = mc_min(8.6 / h, mc_select(steep, 1 / a, a)), sum = {0};
    for (size_t i = 0; i < sizeof rule / sizeof *rule; i++) {
        mc_real radius = 1 + mc_square(end * rule[i][0]);
        sum += rule[i][1] * mc_exp(-0.5 * h * h * radius) / radius;
    }
    mc_real t = sum * end / (2 * MC_PI), q_near = mc_phi(-near), q_far = mc_phi(-far);
    t = mc_select(steep, 0.5 * (q_near + q_far) - q_near * q_far - t, t);
    return mc_select(slope < 0, -t, t);
}

#define mc_log1m_exp(x) mc_log1m_exp(MC_REAL(x))
#define mc_trigamma(x) mc_trigamma(MC_REAL(x))
#define mc_lbeta(a, b) mc_lbeta(MC_REAL(a), MC_REAL(b))
#define mc_digamma_rise(x, k) mc_digamma_rise(MC_REAL(x), MC_REAL(k))
#define mc_inv_log_phi(log_p) mc_inv_log_phi(MC_REAL(log_p))
#define mc_log_bessel_i(order, x) mc_log_bessel_i(MC_REAL(order), MC_REAL(x))
#define mc_owens_t(h, slope) mc_owens_t(MC_REAL(h), MC_REAL(slope))
