"""Models whose integrals are known exactly."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special, stats

from hard_targets import Hard, funnel, summed
from targets import data, mixture

REGRESSION = r"""
#include <mcsweep/model.h>

struct data { int n, terms; const double *x, *y; };
struct parameters { mc_real *b, variance; };

static void setup(struct mc_setup *s, struct data *d)
{
    d->n = mc_read_integer(s, "n", 1, 1000);
    d->terms = mc_read_integer(s, "terms", 1, 20);
    d->x = mc_read_vector(s, "x", d->n);
    d->y = mc_read_vector(s, "y", d->n);
    mc_parameter_vector(s, b, d->terms);
    mc_parameter(s, variance, .lower = 0);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real sd = mc_sqrt(p->variance), lp = mc_inv_gamma_lpdf(p->variance, 3, 2);
    for (int k = 0; k < d->terms; k++)
        lp += mc_normal_lpdf(p->b[k], 0, 5 * sd);
    for (int i = 0; i < d->n; i++) {
        mc_real mean = {0};
        for (int k = d->terms; k-- > 0;)
            mean = mean * d->x[i] + p->b[k];
        lp += mc_normal_lpdf(d->y[i], mean, sd);
    }
    return lp;
}

MC_MODEL(.setup = setup, .density = density);
"""
X = np.linspace(-2, 2, 20)
Y = 1 + 2 * X - X ** 2 + np.random.default_rng(5).normal(size=len(X))


def regression_data(terms):
    return data(n=len(X), terms=terms, x=X, y=Y)


def regression_evidence(terms):
    """Under its conjugate prior, y has a multivariate t distribution."""
    design = np.vander(X, terms)
    return stats.multivariate_t(shape=2 / 3 * (np.eye(len(X)) + 25 * design @ design.T),
                                df=6).logpdf(Y)


@dataclass
class Integral:
    """`model` is a built-in one with its data, or the text of one in C, or a Hard."""
    model: object
    log: float = 0
    extra: tuple = ()

    def flags(self):
        if isinstance(self.model, Hard):
            return ["--model", self.model.save(), *self.extra]
        if isinstance(self.model, str):
            Path("model.c").write_text(self.model)
            return ["--model", "model.c", *self.extra]
        return [*self.model.flags, *self.extra]


def far_modes(dim, variances=(1, 1)):
    return Integral(mixture([0.3, 0.7], [[-10] * dim, [10] * dim], variances))


def unchecked(density, size, options=""):
    return Hard(density, size * [None], options)


EXACT = {
    "regression": Integral(REGRESSION, regression_evidence(3), regression_data(3)),
    "far modes in 2": far_modes(2),
    "far modes in 5": far_modes(5),
    "far modes in 10": far_modes(10),
    "far modes in 20": far_modes(20),
    "needle": far_modes(2, [4, 0.01]),
    "funnel": Integral(funnel(3, 2)),
    "narrow": Integral(unchecked(summed("-0.5 * mc_square((x[i] - 0.7) / 4e-4)", 3), 3),
                       3 * np.log(4e-4 * np.sqrt(2 * np.pi))),
}

# Each declaration has a Jacobian of its own. Where the density is 1, the integral is a volume.
DECLARED = {
    "lower": Integral(unchecked("-x[0]", 1, ".lower = 2"), -2),
    "upper": Integral(unchecked("3 * x[0]", 1, ".upper = 1"), 3 - np.log(3)),
    "interval": Integral(unchecked("x[0] * 0", 2, ".lower = -1, .upper = 4"), np.log(25)),
    "ordered": Integral(unchecked(summed("mc_normal_lpdf(x[i], 0, 1)", 3), 3, ".ordered = true"),
                        -np.log(6)),
    "ordered in an interval": Integral(
        unchecked("x[0] * 0", 3, ".lower = 0, .upper = 2, .ordered = true"), np.log(8 / 6)),
    "simplex": Integral(unchecked("mc_log(x[0]) + 2 * mc_log(x[3])", 4, ".simplex = true"),
                        np.log(2) - special.gammaln(7)),
    "correlation": Integral("""#include <mcsweep/model.h>
        struct data { int unused; };
        struct parameters { mc_real *x; };
        static void setup(struct mc_setup *s, struct data *d)
        { mc_parameter_matrix(s, x, 4, 4, .cholesky_correlation = true); }
        static mc_real density(const struct data *d, const struct parameters *p)
        { return mc_lkj_corr_cholesky_lpdf(p->x, 2, 4); }
        MC_MODEL(.setup = setup, .density = density);"""),
    "angles": Integral(unchecked("3 * mc_cos(x[0] - 3.1)", 2,
                                 ".lower = -M_PI, .upper = M_PI, .periodic = true"),
                       np.log(4 * np.pi ** 2 * special.i0(3))),
    "integer": Integral(unchecked("x[0] * log(0.5)", 1, ".lower = 0, .upper = 3, .integer = true"),
                        np.log(15 / 8)),
    "wall": Integral(unchecked("mc_select(x[0] > 1, -x[0], -INFINITY)", 1), -1),
}
