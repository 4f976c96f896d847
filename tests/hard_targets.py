"""Posteriors that trouble samplers, with exact marginals that mcsweep is not told."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special, stats

MODEL = """#include <mcsweep/model.h>
struct data {{ int unused; }};
struct parameters {{ mc_real *x; }};
static void setup(struct mc_setup *s, struct data *d)
{{
    mc_parameter_{declaration};
}}
static mc_real density(const struct data *d, const struct parameters *p)
{{
    const mc_real *x = p->x;
    {body}
}}
MC_MODEL(.setup = setup, .density = density);
"""


@dataclass
class Hard:
    """`marginals` has an entry for each element: a distribution, or None if it is not checked."""
    density: str
    marginals: list
    options: str = ""
    improper: bool = False

    def save(self, path="model.c"):
        size = len(self.marginals)
        shape = "matrix(s, x, 2, 2" if "cholesky" in self.options else f"vector(s, x, {size}"
        body = self.density if "return" in self.density else f"return {self.density};"
        declaration = ", ".join(filter(None, [shape, self.options])) + ")"
        Path(path).write_text(MODEL.format(declaration=declaration, body=body))
        return path


class Mixture:
    """Of one SciPy distribution whose parameters are arrays."""

    def __init__(self, weights, parts):
        self.weights, self.parts = np.divide(weights, np.sum(weights)), parts

    def cdf(self, x):
        return self.weights @ self.parts.cdf(x)

    def mean(self):
        return self.weights @ self.parts.mean()

    def var(self):
        return self.weights @ (self.parts.var() + self.parts.mean() ** 2) - self.mean() ** 2


NODES = np.linspace(-9, 9, 3601)
NORMAL = stats.norm()
POSITIVE, UNIT = ".lower = 0", ".lower = 0, .upper = 1"


def over_normal(parts):
    """A mixture over a standard normal variable, which takes the values NODES."""
    return Mixture(NORMAL.pdf(NODES), parts)


def summed(term, size):
    return f"mc_real lp = {{0}}; for (int i = 0; i < {size}; i++) lp += {term}; return lp;"


def independent(term, marginal, size=1, options=""):
    return Hard(summed(term, size), size * [marginal], options)


def modes(weights, means, scales, options=""):
    """Round normal components. A mean is a list of coordinates."""
    means, terms = np.array(means, float), []
    for weight, mean, scale in zip(weights, means, scales):
        terms.append(f"log({weight}) + " + " + ".join(
            f"mc_normal_lpdf(x[{i}], {centre}, {scale})" for i, centre in enumerate(mean)))
    return Hard(f"mc_real parts[] = {{{', '.join(terms)}}}; "
                f"return mc_log_sum_exp_of(parts, {len(terms)});",
                [Mixture(weights, stats.norm(centres, scales)) for centres in means.T], options)


def banana(sd, bend, width):
    return Hard(f"mc_normal_lpdf(x[0], 0, {sd}) + mc_normal_lpdf(x[1], {bend} * x[0] * x[0], "
                f"{width})",
                [stats.norm(0, sd), over_normal(stats.norm(bend * (sd * NODES) ** 2, width))])


def funnel(sd, size):
    term = f"i ? mc_normal_lpdf(x[i], 0, mc_exp(x[0] / 2)) : mc_normal_lpdf(x[0], 0, {sd})"
    spread = over_normal(stats.norm(0, np.exp(sd * NODES / 2)))
    return Hard(summed(term, size), [stats.norm(0, sd)] + (size - 1) * [spread])


def banana_and_blob(weight):
    """The last coordinate tells the modes apart."""
    curved = ("mc_normal_lpdf(x[0], 0, 1) + mc_normal_lpdf(x[1], 4 * x[0] * x[0], 0.05) + "
              "mc_normal_lpdf(x[2], 1.5, 0.1)")
    blob = ("mc_normal_lpdf(x[0], 0, 0.3) + mc_normal_lpdf(x[1], 0, 0.3) + "
            "mc_normal_lpdf(x[2], -1, 0.1)")
    return Hard(f"mc_log_sum_exp(log({weight}) + {curved}, log1p(-{weight}) + {blob})",
                [None, None, Mixture([weight, 1 - weight], stats.norm([1.5, -1], 0.1))])


def switching_labels(apart):
    """Two exchangeable means: either is as likely to be the larger."""
    return modes([0.5, 0.5], [[-apart, apart], [apart, -apart]], [0.15, 0.15])


def dirichlet(*alpha):
    return Hard(f"double alpha[] = {{{', '.join(map(str, alpha))}}}; "
                f"return mc_dirichlet_lpdf(x, alpha, {len(alpha)});",
                [stats.beta(a, sum(alpha) - a) for a in alpha], ".simplex = true")


def gamma(shape):
    return independent(f"mc_gamma_lpdf(x[i], {shape}, 1)", stats.gamma(shape), 1, POSITIVE)


def beta(a, b):
    return independent(f"mc_beta_lpdf(x[i], {a}, {b})", stats.beta(a, b), 1, UNIT)


def normal(mean, sd, options=""):
    return independent(f"mc_normal_lpdf(x[i], {mean}, {sd})", stats.norm(mean, sd), 1, options)


def lognormal(median, sigma):
    return independent(f"mc_lognormal_lpdf(x[i], log({median}), {sigma})",
                       stats.lognorm(sigma, scale=median), 1, POSITIVE)


def walled(inside, density):
    return f"mc_select({inside}, {density}, -INFINITY)"


def lkj(eta):
    return Hard(f"mc_lkj_corr_cholesky_lpdf(x, {eta}, 2)",
                [None, None, stats.beta(eta, eta, -1, 2), None], ".cholesky_correlation = true")


def improper(density, options, size=1):
    return Hard(density, size * [None], options, improper=True)


# These must converge: they are only unusual.
MILD = {
    "arcsine": beta(0.5, 0.5),
    "mild pole at 0": gamma(0.3),
    "tiny": lognormal(1e-120, 0.5),
    "huge": lognormal(1e60, 0.5),
    "remote bounds": normal(3, 10, ".lower = -1e17, .upper = 1e17"),
    "uneven remote bounds": normal(3, 0.1, ".lower = -1e17, .upper = 1e300"),
    "one remote bound": normal(3, 1, ".lower = -1e17"),
    "close to a bound": independent("mc_gamma_lpdf(x[i] - 5, 3, 1e9)",
                                    stats.gamma(3, 5, 1e-9), 1, ".lower = 5"),
    "flat simplex": dirichlet(0.5, 0.5, 0.5),
    "order statistics": Hard("x[0] * 0", [stats.beta(k, 4 - k) for k in (1, 2, 3)],
                             f"{UNIT}, .ordered = true"),
    "flat correlation": lkj(1),
}

# Floating point cannot hold these.
CUT_OFF = {
    "flat and positive": improper("x[0] * 0", POSITIVE),
    "flat and negative": improper("x[0] * 0", ".upper = 7"),
    "flat until its square overflows": improper("0 * (x[0] * x[0])", POSITIVE),
    "Haldane": improper("9 * mc_log(x[0]) - mc_log1p(-x[0])", UNIT),
    "1/x at 0": improper("-mc_log(x[0]) - x[0]", POSITIVE),
    "1/x until its square underflows": improper("mc_log(1 / (x[0] * x[0]) * x[0] * 0 + 1) "
                                                "- mc_log(x[0]) - x[0]", POSITIVE),
    "1/x at a bound": improper("-mc_log(x[0] + 3) - x[0]", ".lower = -3"),
    "1/x squared at a bound": improper("-2 * mc_log(x[0] - 1) - x[0]", ".lower = 1"),
    "1/gap": improper("-mc_log(x[1] - x[0]) - x[0] * x[0] - x[1] * x[1]", ".ordered = true", 2),
    "steep pole at 0": gamma(0.001),
    "steep poles": beta(0.01, 0.01),
    "steep pole at 1": beta(1, 0.05),
    "sparse simplex": dirichlet(0.001, 0.001, 0.001),
    "steep correlation": lkj(0.002),
    "rounded by its bounds": normal(0.001, 1e-7, ".lower = -5e8, .upper = 5e8, .start = {0, 0.1}"),
    "rounded by its size": normal(1e17, 30, ".start = {0.999999999999e17, 1.000000000001e17}"),
}

HARD = MILD | CUT_OFF | {
    "gamma 0.01": gamma(0.01),
    "gamma 0.05": gamma(0.05),
    "beta 0.2": beta(0.2, 0.2),
    "sparse but mild simplex": dirichlet(0.1, 0.1, 0.1, 5),
    "pole inside": independent("-0.5 * mc_log(mc_abs(x[i])) - mc_abs(x[i])", stats.dgamma(0.5)),
    "steep pole inside": independent("-0.9 * mc_log(mc_abs(x[i])) - mc_abs(x[i])",
                                     stats.dgamma(0.1)),
    "wall": independent(walled("x[i] > 0", "-x[i]"), stats.expon()),
    "box": independent(walled("mc_abs(x[i]) < 1.5", "x[i] * 0"), stats.uniform(-1.5, 3), 3),
    "triangle": Hard(walled("(x[0] > -1) & (x[1] > -1) & (x[0] + x[1] < 1)", "x[0] * 0"),
                     2 * [stats.beta(1, 2, -1, 3)]),
    "tail behind a wall": independent(walled("x[i] > 1.5", "-8 * x[i] * x[i]"),
                                      stats.truncnorm(6, np.inf, scale=0.25)),
    "two boxes": Hard(walled("(mc_abs(x[0] + 1.5) < 0.5) | (mc_abs(x[0] - 1) < 0.1)", "x[0] * 0"),
                      [Mixture([1, 0.2], stats.uniform([-2, 0.9], [1, 0.2]))]),
    "step": Hard("-x[0] * x[0] / 2 - 4 * mc_indicator(x[0] > 0)",
                 [Mixture([1, np.exp(-4)], stats.truncnorm([-np.inf, 0], [0, np.inf]))]),
    "Cauchy": independent("mc_cauchy_lpdf(x[i], 0, 1)", stats.cauchy(), 2),
    "t 0.5": independent("mc_student_t_lpdf(x[i], 0.5, 0, 1)", stats.t(0.5)),
    "t 3": independent("mc_student_t_lpdf(x[i], 3, 0, 1)", stats.t(3), 5),
    "one-sided heavy tail": independent(walled("x[i] > 1", "-3.5 * mc_log(x[i])"),
                                        stats.pareto(2.5)),
    "Pareto": independent("-3.5 * mc_log(x[i])", stats.pareto(2.5), 1, ".lower = 1"),
    "inverse gamma": independent("mc_inv_gamma_lpdf(x[i], 3, 1)", stats.invgamma(3), 2, POSITIVE),
    "wide lognormal": lognormal(1, 2.5),
    "quartic": independent("-mc_square(x[i] * x[i])", stats.gennorm(4), 3),
    "sixteenth power": independent("-mc_square(mc_square(mc_square(x[i] * x[i])))",
                                   stats.gennorm(16)),
    "Gumbel": independent("-x[i] - mc_exp(-x[i])", stats.gumbel_r(), 2),
    "log gamma": independent("0.02 * x[i] - mc_exp(x[i])", stats.loggamma(0.02)),
    "cusp": independent("-mc_sqrt(mc_abs(x[i]))", stats.gennorm(0.5)),
    "banana": banana(1, 1, 0.5),
    "thin banana": banana(1, 3, 0.1),
    "long banana": banana(10, 0.1, 1),
    "mild funnel": funnel(1, 3),
    "funnel in the plane": funnel(3, 2),
    "funnel": funnel(3, 6),
    "heavy banana and a blob": banana_and_blob(0.99),
    "banana and a blob": banana_and_blob(0.5),
    "unequal weights": modes([0.9, 0.1], [[-1.5], [1.5]], [0.2, 0.2]),
    "a light mode": modes([0.99, 0.01], [[-1.5, 0], [1.5, 0]], [0.2, 0.2]),
    "unequal widths": modes([0.5, 0.5], [[-1, -1], [1.5, 1.5]], [0.6, 0.06]),
    "wide and heavy beside narrow": modes([0.9, 0.1], [5 * [-1], 5 * [1]], [0.4, 0.2]),
    "spike and slab": modes([0.5, 0.5], [[0], [0]], [0.01, 3]),
    "spike and slab in space": modes([0.3, 0.7], [3 * [0], 3 * [0]], [0.1, 2]),
    "three modes": modes([0.2, 0.3, 0.5], [[-6, 0], [0, 6], [6, -6]], [1, 0.5, 1],
                         ".start = {-10, 10}"),
    "a comb": modes(special.comb(6, range(7)), np.arange(-3, 4)[:, None], 7 * [0.1]),
    "switching labels": switching_labels(1),
    "labels that nearly meet": switching_labels(0.35),
    "far": normal(1e6, 1),
    "narrow": normal(0.5, 1e-9),
    "wide": normal(0, 1e12),
    "unlike scales": Hard(summed("mc_normal_lpdf(x[i], 0, pow(1e4, i - 2))", 5),
                          [stats.norm(0, 1e4 ** (i - 2)) for i in range(5)]),
    "ridge": Hard("mc_normal_lpdf(x[0], 0, 1) + mc_normal_lpdf(x[1], x[0], 1e-5)",
                  [NORMAL, stats.norm(0, np.hypot(1, 1e-5))]),
    "flat and unbounded": improper("x[0] * 0", ""),
    "separation": improper("-mc_log1p_exp(-x[0])", ""),
    "unidentified sum": improper("mc_normal_lpdf(x[0] + x[1], 0, 1)", "", 2),
}


def errors(row, marginal):
    """How far a row of the variables table is off, in the standard errors that it claims."""
    ess = min(row.ess_bulk, row.ess_tail)
    found = {name: (marginal.cdf(row[name]) - share) / np.sqrt(share * (1 - share) / ess)
             for name, share in [("q5", 0.05), ("median", 0.5), ("q95", 0.95)]}
    if np.isfinite(marginal.var()):
        found["mean"] = (row["mean"] - marginal.mean()) / row.mcse_mean
    return found
