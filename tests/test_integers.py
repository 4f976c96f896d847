"""Integer parameters, and counts with the sampler rjmcmc, against exact answers."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import support
from mutants import mutant
from support import arrays, assert_same_draws, mcsweep, simd_variants
from targets import assert_expected, chain_stats, data, draws, listed, run

FOLLOW_GRADIENTS = ["mala", "hmc", "nuts"]
WITHOUT_GRADIENTS = [name for name in listed("Samplers") if name not in FOLLOW_GRADIENTS]


def model_file(name, source):
    @pytest.fixture(scope="module")
    def fixture(tmp_path_factory):
        path = tmp_path_factory.mktemp("model") / name
        path.write_text(source)
        return path
    return fixture


def assert_probabilities(values, probabilities, precision, first=0):
    """Of the whole numbers from `first` up. Those that are too rare to judge go together."""
    assert np.all(values == np.round(values))
    index = values.astype(int) - first
    assert 0 <= index.min() and index.max() < len(probabilities)
    common = np.flatnonzero(probabilities > 0.01)
    assert_expected(index[..., None] == common, probabilities[common], precision)


change_point = model_file("change_point.c", r"""
#include <mcsweep/model.h>

struct data { int n; const double *y; };
struct parameters { mc_real change, early, late; };

static void setup(struct mc_setup *s, struct data *d)
{
    d->n = mc_length(s, "y");
    d->y = mc_read_vector(s, "y", d->n);
    mc_parameter(s, change, .integer = true, .lower = 1, .upper = d->n - 1);
    mc_parameter(s, early, .lower = 0);
    mc_parameter(s, late, .lower = 0);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real lp = -(p->early + p->late) / 3, early = mc_log(p->early), late = mc_log(p->late);
    for (int i = 0; i < d->n; i++)
        lp += mc_select(p->change > i, d->y[i] * early - p->early, d->y[i] * late - p->late);
    return lp;
}

MC_MODEL(.setup = setup, .density = density);
""")
EVENTS = np.array([6, 3, 5, 2, 4, 3, 1, 4, 2, 0, 3, 1, 1, 2, 0, 3])


def assert_change_point():
    change = np.arange(1, len(EVENTS))
    before = np.cumsum(EVENTS)[:-1]
    shape = 1 + np.array([before, EVENTS.sum() - before])
    rate = 1 / 3 + np.array([change, len(EVENTS) - change])
    exact = special.softmax((special.gammaln(shape) - shape * np.log(rate)).sum(axis=0))
    assert_probabilities(draws(["change"])[..., 0], exact, 0.01, first=1)
    assert_expected(draws(["early", "late"]), shape / rate @ exact, 0.03)


@pytest.mark.parametrize("sampler", [
    name if name in ("auto", "rwm") else pytest.param(name, marks=pytest.mark.slow)
    for name in ["auto", *WITHOUT_GRADIENTS]])
def test_a_change_point_agrees_with_enumeration(sampler, change_point):
    thin = {"rwm": 30, "tempering": 1}.get(sampler, 5)
    result = run(sampler, "--model", change_point, *data(y=EVENTS), "--chains", 32, "--draws", 1000,
                 "--thin", thin, *(["--step-size", "auto"] if sampler == "rwm" else []))
    assert_change_point()
    # One step for all coordinates is too short for the change point.
    assert sampler == "rwm" or "NOT CONVERGED" not in result.stdout


@pytest.mark.slow
def test_a_pilot_serves_an_integer(change_point):
    result = run("rwm", "--model", change_point, *data(y=EVENTS), "--pilot", "auto",
                 "--step-size", 1.3, "--chains", 32, "--draws", 1000, "--thin", 10)
    assert_change_point()
    assert "NOT CONVERGED" not in result.stdout


@pytest.mark.parametrize("sampler", FOLLOW_GRADIENTS)
def test_gradient_samplers_refuse_an_integer_by_name(sampler, change_point):
    result = run(sampler, "--model", change_point, *data(y=EVENTS), status=2)
    assert f"{sampler} follows a gradient, so it cannot move the integer change" in result.stderr


# No data. No two places have the same prior, and rows hold every kind of element.
prior = model_file("prior.c", r"""
#include <mcsweep/model.h>

struct data { int unused; };
struct parameters { mc_real *x, *share, *phase, *label, k, m, *size; };

static void setup(struct mc_setup *s, struct data *d)
{
    (void)d;
    mc_parameter_matrix(s, x, 4, 2, .count = "k");
    mc_parameter_vector(s, share, 4, .count = "k", .lower = 0, .uppers = (double[]){1, 2, 3, 4});
    mc_parameter_vector(s, phase, 4, .count = "k", .periodic = true, .lower = 0, .upper = 2);
    mc_parameter_vector(s, label, 4, .count = "k", .integer = true, .lower = -1, .upper = 1);
    mc_parameter(s, k, .integer = true, .lower = 0, .upper = 4);
    mc_parameter(s, m, .integer = true, .lower = 1, .upper = 3);
    mc_parameter_vector(s, size, 3, .count = "m", .lower = 0);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    (void)d;
    mc_real lp = p->k * mc_log(2) - mc_lgamma(p->k + 1) + mc_log(p->m);
    for (int j = 0; j < 4; j++) {
        mc_real phase = mc_select(p->k > j, p->phase[j], 0);
        mc_real row = mc_normal_lpdf(p->x[2 * j], j / 2.0, 1) +
                      mc_normal_lpdf(p->x[2 * j + 1], p->k, 1 + j) - mc_log(1 + j) +
                      mc_log((1 + mc_cos(MC_PI * phase) / 2) / 2) + mc_log((2 + p->label[j]) / 6);
        lp += mc_select(p->k > j, row, 0);
    }
    for (int j = 0; j < 3; j++)
        lp += mc_select(p->m > j, mc_exponential_lpdf(p->size[j], 1 + j), 0);
    return lp;
}

MC_MODEL(.setup = setup, .density = density);
""")
POISSON = stats.poisson.pmf(range(5), 2) / stats.poisson.cdf(4, 2)


def check_prior(prior, warmup=300, count=1500):
    run("auto", "--model", prior, "--chains", 32, "--warmup", warmup, "--draws", count)
    found = {name.split("/")[1]: values for name, values in arrays("run.h5", ["posterior"]).items()}
    k, m, place = found["k"][..., None], found["m"][..., None], np.arange(4)
    assert_probabilities(found["k"], POISSON, 0.02)
    assert_probabilities(found["m"], np.array([1, 2, 3]) / 6, 0.02, first=1)
    residuals = [found["x"][..., 0] - place / 2, (found["x"][..., 1] - k) / (1 + place),
                 (found["x"][..., 0] - place / 2) ** 2 - 1, found["share"] / (1 + place) - 0.5,
                 np.cos(np.pi * found["phase"]) - 0.25, found["label"] - 1 / 3]
    for residual in residuals:
        np.testing.assert_array_equal(np.isnan(residual), place >= k)
        assert_expected(np.nan_to_num(residual), 0, 0.05)
    np.testing.assert_array_equal(np.isnan(found["size"]), place[:3] >= m)
    assert_expected(np.nan_to_num(found["size"] * (1 + place[:3]) - 1), 0, 0.05)


# Without a warm-up there are no fitted jumps, so births and deaths stand alone.
@pytest.mark.parametrize("warmup, count", [
    (300, 1500), pytest.param(0, 15000, marks=[pytest.mark.slow, pytest.mark.unsanitized]),
    pytest.param(1000, 15000, marks=[pytest.mark.slow, pytest.mark.unsanitized])])
def test_without_data_the_prior_comes_back(prior, warmup, count):
    check_prior(prior, warmup, count)


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("source, right, wrong", [
    ("moves/births.c", "mc_select(born, -log_q, log_q)", "mc_select(born, -log_q, log_q - 1)"),
    ("moves/count_fits.c", " / 2 - fit->log_volume", " / 2 - 0.9 * fit->log_volume"),
], ids=["births", "fitted jumps"])
def test_the_suite_notices_a_wrong_ratio(source, right, wrong, prior, monkeypatch):
    monkeypatch.setattr(support, "PROGRAM", mutant(f"src/{source}", right, wrong))
    with pytest.raises(AssertionError, match="^biased"):
        check_prior(prior, 300, 4000)


# Plain powers on (0, 1), so the coefficients are nearly collinear and all change with the order.
X = np.linspace(0, 1, 30)
Y = 1 - 8 * X + 14 * X ** 2 - 5 * X ** 3 + np.random.default_rng(3).normal(0, 0.1, len(X))
polynomial = model_file("polynomial.py", """
import numpy as np

parameters = {"terms": {"integer": True, "lower": 1, "upper": 7},
              "b": {"size": 7, "count": "terms"}}
vectorized = True


def log_prob(theta, x, y):
    b = np.nan_to_num(theta[:, 1:])
    residuals = y - b @ np.vander(x, 7, increasing=True).T
    prior = -(b ** 2).sum(axis=1) / 200 - theta[:, 0] * np.log(10 * np.sqrt(2 * np.pi))
    return prior - (residuals ** 2).sum(axis=1) / 0.02
""")


def test_the_order_of_a_polynomial_has_its_exact_posterior(polynomial):
    result = run("auto", "--model", polynomial, *data(x=X, y=Y), "--chains", 32, "--warmup", 200,
                 "--draws", 600, "--threads", 1)
    log_evidence, means = np.zeros(7), np.zeros((7, 7))
    for k in range(7):
        powers = np.vander(X, k + 1, increasing=True)
        covariance = 100 * powers @ powers.T + 0.01 * np.eye(len(X))
        log_evidence[k] = stats.multivariate_normal.logpdf(Y, cov=covariance)
        means[k, :k + 1] = 100 * powers.T @ np.linalg.solve(covariance, Y)
    exact = special.softmax(log_evidence)
    assert np.sum(exact > 0.05) >= 3
    assert_probabilities(draws(["terms"])[..., 0], exact, 0.015, first=1)
    assert_expected(np.nan_to_num(draws(["b"])), exact @ means, 0.15)
    assert "rjmcmc" in result.stderr and "NOT CONVERGED" not in result.stdout


def shortly(prior, *flags, **options):
    return run("rjmcmc", "--model", prior, "--warmup", 120, "--save-warmup", "--draws", 30, *flags,
               **options)


def test_same_bits_whatever_the_variant_threads_and_neighbours(prior):
    shortly(prior, "--chains", 1, output="alone.h5")
    for threads, simd in enumerate(simd_variants()[:2], 1):
        shortly(prior, "--chains", 11, "--simd", simd, "--threads", threads, output=f"{threads}.h5")
        together = arrays(f"{threads}.h5")
        for name, values in arrays("alone.h5").items():
            np.testing.assert_array_equal(values, together[name][:1], name)
        assert_same_draws(f"{threads}.h5", "1.h5")


@pytest.mark.slow
def test_same_bits_on_several_ranks_and_in_a_sweep(prior):
    shortly(prior, "--step-size", "0.5,2", "--chains", 5, ranks=3)
    shortly(prior, "--step-size", 2, "--chains", 3, output="alone.h5")
    grid = arrays("run.h5")
    for name, values in arrays("alone.h5").items():
        np.testing.assert_array_equal(values, grid[name][1:, :3], name)


stopping = model_file("stopping.c", r"""
#include <mcsweep/model.h>
#include <signal.h>
#include <stdlib.h>

struct data { long stop_at; };
struct parameters { double k, *x; };

static void setup(struct mc_setup *s, struct data *d)
{
    d->stop_at = getenv("STOP_AT") ? atol(getenv("STOP_AT")) : 0;
    mc_parameter(s, k, .integer = true, .lower = 0, .upper = 3);
    mc_parameter_vector(s, x, 3, .count = "k", .lower = 0);
}

static double density(const struct data *d, const struct parameters *p)
{
    static long calls;
    if (++calls == d->stop_at)
        raise(SIGUSR1);
    double lp = 0;
    for (int i = 0; i < p->k; i++)
        lp -= p->x[i];
    return lp;
}

MC_POINTWISE_MODEL(.setup = setup, .density = density);
""")


@pytest.mark.unsanitized
def test_stops_change_no_bit(stopping):
    flags = ["--model", stopping, "--chains", 3, "--warmup", 60, "--save-warmup", "--draws", 40]
    run("auto", *flags, output="unbroken.h5")
    calls = chain_stats("unbroken.h5")["evaluations"].sum()
    for stops in itertools.count():
        assert stops < 100
        result = mcsweep("run", *flags, "-o", "run.h5", env={"STOP_AT": str(int(calls / 3))},
                         status=None)
        if result.returncode != 75:
            break
    assert stops >= 3 and result.returncode == 0, result.stderr
    assert_same_draws("run.h5", "unbroken.h5")


def test_lp_has_the_jacobians_of_existing_elements_only(stopping):
    run("auto", "--model", stopping, "--chains", 3, "--warmup", 20, "--draws", 50)
    x = draws()
    np.testing.assert_allclose(arrays("run.h5")["sample_stats/lp"],
                               np.nansum(np.log(x) - x, axis=-1), atol=1e-12)
    rows = mcsweep("evaluate", "--model", stopping, "--at", "1,1,5,900").stdout.splitlines()
    assert np.array(rows[1].split(","), float) == pytest.approx([1 - np.e, 0, 1 - np.e, 0, 0])
    mcsweep("check", "--model", stopping)


def test_starts(stopping):
    def starts(*flags):
        run("auto", "--model", stopping, "--chains", 40, "--warmup", 0, "--draws", 4, *flags)
        return chain_stats()["start"]
    assert set(starts()[:, 0]) == {0, 1, 2, 3}
    assert set(starts("--init", "1:2")[:, 0]) == {1, 2}
    last = draws(["k", "x"])[:, -1]
    Path("run.h5").rename("earlier.h5")
    np.testing.assert_allclose(starts("--init", "earlier.h5"), last)
    Path("starts.csv").write_text("k,x.1,x.2,x.3\n1,2,nan,\n")
    np.testing.assert_allclose(starts("--init", "starts.csv")[0], [1, 2, np.nan, np.nan])


@pytest.mark.parametrize("flags, words", [
    (["--sampler", "gibbs"], "gibbs cannot change the count k of model"),
    (["--pilot", "auto"], "a pilot fits a posterior of one dimension, but k changes it"),
    (["--init", "1.5,1,1,1"], "k is 1.5, but must be a whole number from 0 to 3"),
    (["--init", "2,1,-1,1"], "x[2] is -1, but must be finite, above 0")])
def test_what_a_count_rules_out(flags, words, stopping):
    assert words in mcsweep("run", "--model", stopping, *flags, status=2).stderr


K = {"integer": True, "lower": 0, "upper": 3}


@pytest.mark.parametrize("k, x, words", [
    ({"integer": True, "lower": 0}, {}, "k is an integer, so it needs two whole bounds"),
    (K | {"lower": 0.5}, {}, "k is an integer, so it needs two whole bounds"),
    (K | {"start": (1.2, 1.8)}, {}, "must hold a whole number"),
    (K, K | {"ordered": True}, "x is an integer, so it cannot be ordered"),
    (K, {"periodic": True, "lower": 0}, "x is periodic, so it needs a lower and an upper bound"),
    (K, {"count": "k", "ordered": True}, "x has a count, so it cannot be ordered, a simplex"),
    (K, {"count": "k", "simplex": True}, "x has a count, so it cannot be ordered, a simplex"),
    (K, {"count": "n"}, "the count of x, 'n', must be a parameter that is one integer"),
    (K, {"count": 3}, "the count of x must be the name of an integer parameter"),
    ({}, {"count": "k"}, "the count of x, 'k', must be a parameter that is one integer"),
    (K | {"count": "k"}, {}, "k is one number, but only a vector or matrix has a count"),
    (K | {"upper": 4}, {"count": "k"}, "its bounds must be 0 or more and 3, not 0 and 4")])
def test_bad_declarations(k, x, words):
    Path("bad.py").write_text(f"parameters = {dict(k=k, x=x | {'size': 3})}\nlog_prob = sum\n")
    assert words in mcsweep("run", "--model", "bad.py", status=2).stderr


def test_a_density_that_reads_absent_elements_is_refused():
    Path("bad.py").write_text(f"parameters = {dict(k=K, x={'size': 3, 'count': 'k'})}\n"
                              "def log_prob(theta): return -theta[1:] @ theta[1:]\n")
    for command in ("run", "check"):
        result = mcsweep(command, "--model", "bad.py", status=2)
        assert "elements that do not exist" in result.stderr
