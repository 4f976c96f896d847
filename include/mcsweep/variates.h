/* Random numbers for generated quantities and exact conditional draws, each lane from its own
 * chain's stream. An argument that is NaN or out of range gives NaN. */
#pragma once

#include <mcsweep/abi.h>
#include <mcsweep/maths.h>

/* The same streams, of which only those where the condition holds will advance. Use it wherever
 * some lanes need more numbers than others, or a chain will depend on its neighbours. */
MC_INLINE struct mc_rng mc_only(struct mc_rng rng, mc_mask condition)
{
    rng.lanes &= mc_lane_bits(condition);
    return rng;
}

MC_INLINE mc_real mc_draw(struct mc_rng rng, enum mc_variate kind, mc_real argument)
{
    rng.next(rng.streams, rng.lanes, kind, &argument);
    return argument;
}

MC_INLINE mc_mask mc_lanes_of(struct mc_rng rng)
{
    mc_mask lanes;
    for (int lane = 0; lane < MC_LANES; lane++)
        lanes[lane] = rng.lanes >> lane & 1 ? -1 : 0;
    return lanes;
}

MC_INLINE mc_real mc_uniform_variate(struct mc_rng rng)
{
    return mc_draw(rng, MC_VARIATE_UNIFORM, mc_splat(0));
}

/* On the log scale, since a gamma variate of small shape underflows. */
static inline mc_real mc_log_gamma_variate(struct mc_rng rng, mc_real shape)
{
    mc_real raised = mc_draw(rng, MC_VARIATE_GAMMA, mc_select(shape > 0, shape + 1, NAN));
    return mc_log(raised) + mc_log(mc_uniform_variate(rng)) / shape;
}

static inline mc_real mc_beta_variate(struct mc_rng rng, mc_real a, mc_real b)
{
    mc_real first = mc_log_gamma_variate(rng, a);
    return mc_inv_logit(first - mc_log_gamma_variate(rng, b));
}

static inline mc_real mc_student_t_variate(struct mc_rng rng, mc_real nu)
{
    mc_real normal = mc_draw(rng, MC_VARIATE_NORMAL, mc_splat(0));
    return normal * mc_sqrt(nu / 2) * mc_exp(-0.5 * mc_log_gamma_variate(rng, nu / 2));
}

/* The count of n uniforms below p. While n is large their median, a beta variate, settles half of
 * them (Devroye 1986, X.4.3). */
static inline mc_real mc_binomial_variate(struct mc_rng rng, mc_real n, mc_real p)
{
    mc_mask valid = (n >= 0) & (n <= 0x1p53) & (n == mc_floor(n)) & (p >= 0) & (p <= 1);
    mc_real count = mc_select(valid, 0, NAN);
    valid &= mc_lanes_of(rng);
    for (mc_mask large; mc_any(large = valid & (n > 32));) {
        mc_real rank = mc_floor(n / 2);
        mc_real median = mc_beta_variate(mc_only(rng, large), rank, n + 1 - rank);
        mc_mask below = large & (median <= p);
        count += mc_select(below, rank, 0);
        n = mc_select(below, n - rank, mc_select(large, rank - 1, n));
        p = mc_select(below, (p - median) / (1 - median), mc_select(large, p / median, p));
    }
    for (mc_mask left; mc_any(left = valid & (n > 0)); n -= 1)
        count += mc_indicator(left & (mc_uniform_variate(mc_only(rng, left)) < p));
    return count;
}

/* The events of a unit process up to time `rate`. The time of a late one, a gamma variate, skips
 * most of them (Ahrens and Dieter 1974). The rest are found by inversion. */
static inline mc_real mc_poisson_variate(struct mc_rng rng, mc_real rate)
{
    mc_mask valid = (rate >= 0) & (rate <= 0x1p53);
    mc_real count = mc_select(valid, 0, NAN);
    valid &= mc_lanes_of(rng);
    for (mc_mask large; mc_any(large = valid & (rate > 32));) {
        mc_real events = mc_floor(0.875 * rate);
        mc_real time = mc_draw(mc_only(rng, large), MC_VARIATE_GAMMA, events);
        mc_mask past = large & (time > rate);
        mc_real earlier = mc_binomial_variate(mc_only(rng, past), events - 1, rate / time);
        count += mc_select(past, earlier, mc_select(large, events, 0));
        rate = mc_select(past, 0, mc_select(large, rate - time, rate));
    }
    mc_real left = mc_uniform_variate(rng), mass = mc_exp(-rate);
    for (int k = 1; mc_any(valid &= (left > mass) & (mass > 0)); k++) {
        count += mc_indicator(valid);
        left -= mass;
        mass *= rate / (double)k;
    }
    return count;
}

static inline mc_real mc_neg_binomial_variate(struct mc_rng rng, mc_real mean, mc_real phi)
{
    return mc_poisson_variate(rng, mean * (mc_draw(rng, MC_VARIATE_GAMMA, phi) / phi));
}

MC_INLINE mc_real mc_bernoulli_variate(struct mc_rng rng, mc_real p)
{
    return mc_select((p >= 0) & (p <= 1), mc_indicator(mc_uniform_variate(rng) < p), NAN);
}

/* A pointwise model draws in the first lane, and gets a double. */
MC_INLINE struct mc_rng mc_same_streams(struct mc_rng rng)
{
    return rng;
}

MC_INLINE struct mc_rng mc_first_stream(struct mc_pointwise_rng rng)
{
    return rng.stream;
}

MC_INLINE double mc_first_lane(mc_real x)
{
    return x[0];
}

#define MC_STREAMS(rng)                                                                            \
    _Generic((rng), struct mc_pointwise_rng : mc_first_stream, default : mc_same_streams)(rng)
#define MC_VARIATE(function, rng, ...)                                                             \
    _Generic((rng), struct mc_pointwise_rng                                                        \
             : mc_first_lane, default                                                              \
             : mc_unchanged)(function(MC_STREAMS(rng), __VA_ARGS__))

/* Between 0 and 1, and never either. */
#define mc_draw_uniform(rng) MC_VARIATE(mc_draw, rng, MC_VARIATE_UNIFORM, mc_splat(0))
/* Standard normal. */
#define mc_draw_normal(rng) MC_VARIATE(mc_draw, rng, MC_VARIATE_NORMAL, mc_splat(0))
/* Standard normal, given that it exceeds `lower`. */
#define mc_draw_normal_above(rng, lower) MC_VARIATE(mc_draw, rng, MC_VARIATE_ABOVE, MC_REAL(lower))
/* With rate 1. */
#define mc_draw_gamma(rng, shape) MC_VARIATE(mc_draw, rng, MC_VARIATE_GAMMA, MC_REAL(shape))
/* With centre 0 and scale 1. */
#define mc_draw_student_t(rng, nu) MC_VARIATE(mc_student_t_variate, rng, MC_REAL(nu))
#define mc_draw_beta(rng, a, b) MC_VARIATE(mc_beta_variate, rng, MC_REAL(a), MC_REAL(b))
#define mc_draw_bernoulli(rng, p) MC_VARIATE(mc_bernoulli_variate, rng, MC_REAL(p))
#define mc_draw_binomial(rng, n, p) MC_VARIATE(mc_binomial_variate, rng, MC_REAL(n), MC_REAL(p))
#define mc_draw_poisson(rng, rate) MC_VARIATE(mc_poisson_variate, rng, MC_REAL(rate))
/* With variance mean + mean^2 / phi. */
#define mc_draw_neg_binomial(rng, mean, phi)                                                       \
    MC_VARIATE(mc_neg_binomial_variate, rng, MC_REAL(mean), MC_REAL(phi))
