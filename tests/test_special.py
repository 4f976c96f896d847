"""special.h against mpmath, over many orders of magnitude, on every SIMD variant."""

import itertools
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from support import mcsweep, simd_variants

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

# Gives the function's value as lp, for its arguments as the point.
MODEL = """
#include <mcsweep/model.h>
#include <mcsweep/special.h>
struct data {};
struct parameters { mc_real a, b, c; };
static void setup(struct mc_setup *s, struct data *d)
{
    mc_parameter(s, a);
    mc_parameter(s, b);
    mc_parameter(s, c);
}
"""


def gamma_p(a, x):
    if x > a:
        return mp.log1p(-mp.gammainc(a, x, mp.inf, regularized=True))
    return mp.log(mp.gammainc(a, 0, x, regularized=True))


def gamma_q(a, x):
    if x < a:
        return mp.log1p(-mp.gammainc(a, 0, x, regularized=True))
    return mp.log(mp.gammainc(a, x, mp.inf, regularized=True))


def inc_beta(a, b, x):
    def tail(a, b, x):
        return x**a * (1 - x) ** b / a / mp.beta(a, b) * mp.hyp2f1(a + b, 1, a + 1, x)
    return mp.log(tail(a, b, x)) if x < a / (a + b) else mp.log1p(-tail(b, a, 1 - x))


def slope(function, by):
    def at(*point):
        step = point[by] * mp.mpf(10) ** -15
        high, low = (function(*point[:by], point[by] + s, *point[by + 1:]) for s in (step, -step))
        return (high - low) / (2 * step)
    return at


def owens_t(h, a):
    ends = [0, *(x for x in (0.1, 0.3, 1, 10) if x < a), a]
    inner = mp.quad(lambda x: mp.exp(-(h * x) ** 2 / 2) / (1 + x * x), ends)
    return inner * mp.exp(-h * h / 2) / (2 * mp.pi)


def quantile(log_p):
    sign, tail = (1, mp.log(-mp.expm1(log_p))) if log_p > -0.7 else (-1, log_p)
    return sign * mp.findroot(lambda x: mp.log(mp.ncdf(-x)) / tail - 1, mp.sqrt(-2 * tail))


def grid(*axes):
    return list(itertools.product(*axes))


SHAPES = [0.01, 0.5, 1, 3, 12.5, 400]
GAMMAS = grid(SHAPES, [1e-30, 0.02, 0.9, 2, 4.5, 13, 390, 420, 1e6]) + [(1e5, 99000), (1e5, 100200)]
BETAS = grid(SHAPES, SHAPES, [2**-60, 2**-7, 0.375, 0.5, 1 - 2**-7]) + [(0.5, 1e8, 2**-26)]
CASES = {
    "mc_log1m_exp(a)": (lambda x: mp.log(-mp.expm1(x)), grid([-1e-20, -0.5, -0.8, -30])),
    "mc_trigamma(a)": (lambda x: mp.psi(1, x), grid([-7.3, -0.5, 1e-8, 0.7, 9, 1e9])),
    "mc_lbeta(a, b)": (lambda a, b: mp.log(mp.beta(a, b)), grid([1e-9, 0.4, 9, 50], [3, 10, 1e12])),
    "mc_log_gamma_p(a, b)": (gamma_p, GAMMAS),
    "mc_log_gamma_q(a, b)": (gamma_q, GAMMAS),
    "mc_log_gamma_p_by_a(a, b)": (slope(gamma_p, 0), GAMMAS),
    "mc_log_gamma_q_by_a(a, b)": (slope(gamma_q, 0), GAMMAS),
    "mc_log_inc_beta(a, b, c, 1 - c)": (inc_beta, BETAS),
    "mc_log_inc_beta_by_a(a, b, c, 1 - c)": (slope(inc_beta, 0), BETAS),
    "mc_log_inc_beta_by_b(a, b, c, 1 - c)": (slope(inc_beta, 1), BETAS),
    "mc_inv_log_phi(a)": (quantile, grid([-1e30, -1e8, -700, -20, -2, -0.8, -0.6, -1e-3, -1e-200])),
    "mc_log_bessel_i(a, b)": (lambda v, x: mp.log(mp.besseli(v, x)),
                              grid([0, 1, 2.5, 7, 60], [0.1, 3, 24, 26, 50, 1500, 1e7])),
    "mc_owens_t(a, b)": (owens_t, grid([0, 0.3, -2, 7, 25], [1e-6, 0.4, 1, 1.2, 50])),
}


@pytest.mark.parametrize("call", CASES)
def test_special_function(call):
    function, points = CASES[call]
    Path("special.c").write_text(MODEL + f"""
        static mc_real gradient(const struct data *d, const struct parameters *p,
                                struct parameters *g)
        {{
            mc_real a = p->a, b = p->b, c = p->c;
            g->a = {call};
            return mc_splat(0);
        }}
        MC_MODEL(.setup = setup, .gradient = gradient);""")
    np.savetxt("points.csv", [(*point, 0, 0)[:3] for point in points], delimiter=",")
    outputs = {mcsweep("evaluate", "--model", "special.c", "--at", "points.csv", "--simd",
                       simd).stdout for simd in simd_variants()}
    assert len(outputs) == 1
    ours = np.loadtxt(outputs.pop().splitlines(), delimiter=",", skiprows=1)[:, 1]
    with mp.workdps(50):
        exact = [float(function(*map(mp.mpf, point))) for point in points]
    wrong = [(point, got, wanted) for point, got, wanted in zip(points, ours, exact)
             if got != pytest.approx(wanted, rel=1e-11, abs=1e-300)]
    assert not wrong
