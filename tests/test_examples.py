"""The examples in configs/models: each converges, and states the density that it claims to."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats
from support import ROOT, arrays, mcsweep, need, shared, table

# Each gives the log density on the unconstrained scale, up to a constant.
normal = stats.norm.logpdf


def regression(d, a, b, sigma):
    prior = normal([a, b], 0, 10).sum() - sigma + np.log(sigma)
    return prior + normal(d.y, a + b * d.x, sigma).sum()


predictive = regression


def logistic(d, alpha, beta):
    chance = special.expit(alpha + d.filter(like="x.").to_numpy() @ beta)
    prior = stats.t.logpdf(alpha, 3, 0, 2.5) + normal(beta, 0, 2.5).sum()
    return prior + stats.bernoulli.logpmf(d.y, chance).sum()


def hierarchical(d, mu, tau, z, rate):
    assert rate == pytest.approx(np.exp(mu + tau * z))
    prior = normal(mu, 0, 5) + normal(tau) + np.log(tau) + normal(z).sum()
    return prior + stats.poisson.logpmf(d["count"], rate[d.site - 1]).sum()


def decay(d, height, rate, sigma):
    jacobian = np.log(height * (100 - height) * rate * (5 - rate))
    return jacobian + normal(d.y, height * np.exp(-rate * d.t), sigma).sum()


def epidemic(d, contact, recovery, phi, r0):
    def rates(_, y):
        return np.array([-1, 1]) * contact * y[0] * y[1] / 1000 - [0, recovery * y[1]]

    assert r0 == contact / recovery
    ill = integrate.solve_ivp(rates, (0, 16), [999, 1], "DOP853", t_eval=d.day, rtol=1e-10).y[1]
    prior = normal(np.log([contact, recovery]), [0, -1]).sum() + 2 * np.log(phi) - phi / 10
    return prior + stats.nbinom.logpmf(d.ill, phi, phi / (phi + ill)).sum()


def gaussian_process(d, length, height, sigma):
    kernel = height**2 * np.exp(-0.5 * (np.subtract.outer(*[d.x.to_numpy()] * 2) / length) ** 2)
    prior = stats.invgamma.logpdf(length, 5, scale=5) + normal(height, 0, 2) + normal(sigma)
    fit = stats.multivariate_normal.logpdf(d.y, cov=kernel + sigma**2 * np.eye(len(d)))
    return prior + np.log(length * height * sigma) + fit


def orbit(d, period, amplitude, eccentricity, omega, periastron, offset):
    mean = 2 * np.pi * (d.time.to_numpy() - periastron) / period
    anomaly = optimize.newton(lambda x: x - eccentricity * np.sin(x) - mean, mean, tol=1e-13)
    true = 2 * np.arctan(np.sqrt((1 + eccentricity) / (1 - eccentricity)) * np.tan(anomaly / 2))
    velocity = offset + amplitude * (np.cos(true + omega) + eccentricity * np.cos(omega))
    jacobian = amplitude * np.prod([(x - low) * (high - x) for x, low, high in [
        (period, 17, 17.6), (eccentricity, 0, 0.9), (omega, -np.pi, np.pi),
        (periastron, 197, 213)]])
    return np.log(jacobian) + normal(d.velocity, velocity, d.error).sum()


def hidden_markov(d, move, mu, sigma):
    ahead = np.full(2, 0.5)
    for chances in stats.norm.pdf(d.y.to_numpy()[:, None], mu, sigma):
        ahead = ahead * chances @ move
    jacobian = np.log(move.prod() * (mu[1] - mu[0]) * sigma)
    return normal(mu, 0, 5).sum() - sigma + jacobian + np.log(ahead.sum())


def probit(d, a, b, size):
    latent = (2 * d.y - 1) * size
    return normal([a, b], 0, 2).sum() + normal(latent, a + b * d.x).sum() + np.log(size).sum()


def slopes(d, mu, tau, L, z, sigma, rho):
    assert (L @ L.T).ravel() == pytest.approx([1, rho, rho, 1])
    a, b = (mu + tau * (z @ L.T))[d.group - 1].T
    prior = normal(mu, 0, 10).sum() + normal([*tau, sigma, *z.ravel()]).sum()
    prior += stats.beta.logpdf((rho + 1) / 2, 2, 2)
    return prior + np.log(tau.prod() * sigma * (1 - rho**2)) + normal(d.y, a + b * d.x, sigma).sum()


def sinusoids(d, k, sigma, frequency, a, b, power):
    frequency, a, b = (values[:int(k)] for values in (frequency, a, b))
    phase = 2 * np.pi * np.outer(d.t, frequency)
    signal = np.cos(phase) @ a + np.sin(phase) @ b
    assert power == pytest.approx(np.mean(signal ** 2))
    prior = stats.poisson.logpmf(k, 1) - sigma + normal([a, b]).sum()
    prior += stats.uniform.logpdf(frequency, 0, 0.5).sum()
    jacobian = np.log(sigma * np.prod(frequency * (0.5 - frequency) / 0.5))
    return prior + jacobian + normal(d.y, signal, sigma).sum()


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [
    pytest.param(path.stem, marks=[pytest.mark.slow] * (path.stem == "sinusoids"))
    for path in sorted(ROOT.glob("configs/models/*.c"))])
def test_example(name):
    if name == "decay":
        need("gfortran")
    config = ROOT / f"configs/{name}.yaml"
    mcsweep("check", config)
    mcsweep("run", config, "--require-converged", "-o", "run.h5")
    stored = arrays("run.h5")
    lp = stored["sample_stats/lp"]
    data = pd.read_csv(ROOT / "configs" / re.findall(r"data: (.*)", config.read_text())[0])
    density = globals()[name.replace("-", "_")]
    gaps = []
    for place in range(0, lp.size, lp.size // 7):
        index = np.unravel_index(place, lp.shape)
        point = {path.removeprefix("posterior/"): values[index]
                 for path, values in stored.items() if path.startswith("posterior/")}
        gaps.append(lp[index] - density(data, **point))
    assert np.ptp(gaps) < (1e-3 if name == "epidemic" else 1e-9)


@pytest.mark.unsanitized
def test_python_example():
    mcsweep("run", ROOT / "configs/line-python.yaml", "--require-converged", "-o", "run.h5")
    stored = arrays("run.h5")
    data = pd.read_csv(ROOT / "configs/data/regression.csv")
    a, b, sigma = (stored[f"posterior/{name}"][:, -1] for name in ("a", "b", "sigma"))
    gaps = stored["sample_stats/lp"][:, -1] - [regression(data, *p) for p in zip(a, b, sigma)]
    assert np.ptp(gaps) < 1e-9


def test_exact_conditional_draws_keep_the_posterior():
    """With the latent variables summed out, two parameters are left for a grid."""
    mcsweep("run", ROOT / "configs/probit.yaml", "-o", "run.h5")
    data = pd.read_csv(ROOT / "configs/data/probit.csv")
    a, b = np.meshgrid(*[np.linspace(-6, 6, 241)] * 2)
    fit = sum(special.log_ndtr((2 * y - 1) * (a + b * x)) for x, y in zip(data.x, data.y))
    weight = special.softmax(fit + normal(a, 0, 2) + normal(b, 0, 2))
    for row, grid in zip(table("variables", "run.h5", "--variables", "a,b").itertuples(), (a, b)):
        mean = (weight * grid).sum()
        assert row.ess_bulk > 2000 and abs(row.mean - mean) < 4 * row.mcse_mean
        assert abs(row.sd - np.sqrt((weight * (grid - mean) ** 2).sum())) < 4 * row.mcse_sd


LKJ = """
#include <mcsweep/model.h>
struct data {};
struct parameters { mc_real *L; };
static void setup(struct mc_setup *s, struct data *d)
{
    mc_parameter_matrix(s, L, 4, 4, .cholesky_correlation = true);
}
static mc_real gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    return mc_lkj_corr_cholesky_lpdf(p->L, 1.5, 4, g->L);
}
MC_MODEL(.setup = setup, .gradient = gradient);
"""


def test_every_correlation_of_an_lkj_matrix_is_a_beta():
    Path("lkj.c").write_text(LKJ)
    assert "gradient agrees" in mcsweep("check", "--model", "lkj.c").stdout
    mcsweep("run", "--model", "lkj.c", "--sampler", "nuts", "--require-converged")
    mcsweep("reduce", "lkj.h5", "--variables", "L[1,1],L[2,3],L[3,2]", "--require-converged")
    factors = arrays("lkj.h5")["posterior/L"][..., ::10, :, :].reshape(-1, 4, 4)
    for i, j in zip(*np.tril_indices(4, -1)):
        correlations = (factors[:, i] * factors[:, j]).sum(axis=1)
        assert stats.kstest(correlations, stats.beta(2.5, 2.5, -1, 2).cdf).pvalue > 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("model", sorted(ROOT.glob("configs/posteriors/*.c")), ids=lambda m: m.stem)
def test_published_posteriors_pass_the_check(model):
    data = shared("posteriors", model.stem, "data.json")
    assert "gradient agrees" in mcsweep("check", "--model", model, "--data", data).stdout
