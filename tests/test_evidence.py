"""smc's evidence is the integral of the density as written, with an honest error."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

from evidences import (DECLARED, EXACT, REGRESSION, regression_data, regression_evidence,
                       unchecked)
from support import complaint, mcsweep, table
from targets import FAR_APART, MOST_ERRORS, chain_stats, check_weights, mixture, run

slow = pytest.mark.slow
BRIEFLY = "--draws", 20, "--threads", 1


def evidence(*flags, **options):
    printed = run("smc", *flags, *BRIEFLY, "--table", "curve", "--format", "csv", **options).stdout
    row = pd.read_csv(io.StringIO(printed), float_precision="round_trip").iloc[0]
    return row.log_evidence, row.log_evidence_se


def assert_evidence(expected, *flags, precision=0.03, **options):
    found, error = evidence(*flags, **options)
    assert abs(found - expected) < MOST_ERRORS * error < MOST_ERRORS * precision


def pooled(logs):
    """The logarithm of the mean over the last axis, and its standard error."""
    mean = special.logsumexp(logs, axis=-1) - np.log(logs.shape[-1])
    shares = np.exp(logs - mean[..., None])
    return mean, shares.std(axis=-1, ddof=1) / np.sqrt(logs.shape[-1])


def test_the_curve_pools_the_chains_estimates():
    found = evidence(*FAR_APART.flags)
    np.testing.assert_allclose(found, pooled(chain_stats()["log_evidence"]), rtol=1e-9)
    assert abs(found[0]) < MOST_ERRORS * found[1] < 0.05
    assert np.array_equal(table("chains", "run.h5").sort_values("chain").log_evidence,
                          chain_stats()["log_evidence"])


@slow
@pytest.mark.unsanitized
def test_two_errors_cover_the_truth_for_ninety_seeds_in_a_hundred():
    found, errors = np.transpose([evidence(*FAR_APART.flags, "--seed", seed)
                                  for seed in range(1, 101)])
    assert np.sum(abs(found) < 2 * errors) >= 90


@slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["regression", "funnel", "narrow"])
def test_errors_cover_the_truth_in_a_hundred_runs_and_in_all_together(name):
    """Chains are independent, so each 32 of them are a run as good as one of another seed."""
    assert_evidence(EXACT[name].log, *EXACT[name].flags(), "--chains", 3200, precision=0.003)
    found, errors = pooled(chain_stats()["log_evidence"].reshape(100, 32))
    assert np.sum(abs(found - EXACT[name].log) < 2 * errors) >= 90


@slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("name, chains", [
    ("far modes in 2", 1000), ("needle", 1000), ("far modes in 5", 1000), ("far modes in 10", 128),
    ("far modes in 20", 32)])
def test_far_modes_leave_no_bias(name, chains):
    assert_evidence(0, *EXACT[name].flags(), "--chains", chains, precision=0.1 / np.sqrt(chains))


@pytest.mark.unsanitized
def test_few_particles_leave_no_bias():
    assert_evidence(0, "--model", "normal", "--set", "dim=3", "--particles", 16, "--chains", 2000,
                    "--warmup", 600, precision=0.01)


@pytest.mark.parametrize("name", [name if name in ("simplex", "angles") else
                                  pytest.param(name, marks=slow) for name in DECLARED])
def test_declarations_keep_the_integral(name):
    assert_evidence(DECLARED[name].log, *DECLARED[name].flags())


@pytest.mark.unsanitized
def test_draws_cross_to_a_mode_that_tempering_alone_would_lose():
    check_weights("smc", EXACT["needle"].model, "--draws", 2000)


def test_a_range_of_starts_is_the_reference():
    model = unchecked("mc_select(mc_abs(x[0] - 1e6) < 1, 0, -INFINITY)", 1).save()
    assert_evidence(np.log(2), "--model", model, "--init", "999998:1000002")


PYTHON = """
import numpy as np
parameters = {"p": {"lower": 0, "upper": 1}}
vectorized = True
def log_prob(theta):
    return 9 * np.log(theta[:, 0]) + 3 * np.log1p(-theta[:, 0])
"""


def test_a_python_model():
    Path("coin.py").write_text(PYTHON)
    assert_evidence(special.betaln(10, 4), "--model", "coin.py", "--particles", 64,
                    "--warmup", 400)


STAN_REGRESSION = """
data { int n, terms; vector[n] x, y; }
parameters { vector[terms] b; real<lower=0> variance; }
model {
  vector[n] mu = rep_vector(0, n);
  for (k in 1:terms) mu = mu .* x + b[k];
  variance ~ inv_gamma(3, 2);
  b ~ normal(0, 5 * sqrt(variance));
  y ~ normal(mu, sqrt(variance));
}
"""
# Every prior is normalised but that of `half`, which lacks a factor of 2.
STAN_TYPES = """
parameters {
  simplex[3] p; cholesky_factor_corr[3] L; cov_matrix[2] S; real<lower=0> half, cut;
  real<offset=1, multiplier=3> shifted;
}
model {
  p ~ dirichlet([2, 3, 4]'); L ~ lkj_corr_cholesky(2); S ~ wishart(5, identity_matrix(2));
  half ~ normal(0, 2); cut ~ normal(1, 2) T[0, ]; shifted ~ normal(0, 2);
}
"""


@slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("program, backend", [
    ("regression", "lanes"), ("types", "lanes"), ("regression", "cmdstan")])
def test_a_stan_program_keeps_its_constants(program, backend, request):
    request.getfixturevalue("cmdstan" if backend == "cmdstan" else "stanc")
    text, flags, expected = {
        "regression": (STAN_REGRESSION, regression_data(3), regression_evidence(3)),
        "types": (STAN_TYPES, [], -np.log(2))}[program]
    Path("model.stan").write_text(text)
    flags = ["--model", "model.stan", *flags, "--stan-backend", backend, "--chains", 16]
    assert_evidence(expected, *flags)
    # The output decides the sampler, and so the constants.
    mcsweep("run", *flags, "--draws", 40, "-o", "run.h5")
    assert abs(table("curve", "run.h5").log_evidence[0] - expected) < 0.1


@slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("backend", ["lanes", "cmdstan"])
def test_a_stan_program_without_parameters_has_its_target(backend, request):
    request.getfixturevalue("cmdstan" if backend == "cmdstan" else "stanc")
    Path("model.stan").write_text("data { real y; } model { y ~ exponential(2); target += -1.5; }")
    found, error = evidence("--model", "model.stan", "--set", "y=3", "--stan-backend", backend,
                            "--chains", 16)
    assert abs(found - (np.log(2) - 7.5)) < MOST_ERRORS * error + 1e-12 < MOST_ERRORS * 0.03


@pytest.mark.usefixtures("stanc")
def test_a_unit_vector_is_refused():
    Path("model.stan").write_text("parameters { real x; unit_vector[3] u; } model { }")
    assert "has a unit_vector parameter" in complaint("run", "--model", "model.stan", "--sampler",
                                                      "smc", "-o", "run.h5")


@pytest.mark.parametrize("density, flags, reason", [
    ("-x[0] * x[0]", ["--warmup", 4], "32 of 32 populations had not reached the posterior"),
    ("-x[0] * x[0]", ["--chains", 1], "one population alone"),
    ("x[0] * 0", [], "floating point"),
    ("mc_select(x[0] == 0.5, 0, -INFINITY)", ["--init", 0.5, "--warmup", 400], "no particle"),
], ids=["unfinished", "one chain", "improper", "no volume"])
def test_an_undefined_evidence_has_its_reason(density, flags, reason):
    said = run("smc", "--model", unchecked(density, 1).save(), *flags, *BRIEFLY).stdout
    assert re.search(f"The evidence is undefined: [^.]*{reason}", " ".join(said.split()))
    assert table("curve", "run.h5")[["log_evidence", "log_evidence_se"]].isna().all(axis=None)


def test_one_population_that_dominates_leaves_it_undefined():
    said = run("smc", "--model", "normal", "--set", "dim=30", "--particles", 16, "--chains", 16,
               *BRIEFLY).stdout
    shares = special.softmax(chain_stats()["log_evidence"])
    assert f"dominates the mean, with {100 * shares.max():.0f}% of it" in " ".join(said.split())
    assert np.isnan(table("curve", "run.h5").log_evidence[0])


@slow
@pytest.mark.unsanitized
def test_chains_that_lack_a_mode_leave_it_undefined():
    target = mixture([0.7, 0.3], [[-5] * 12, [5] * 12], [1, 0.09])
    said = run("smc", *target.flags, "--warmup", 1000).stdout
    assert set(chain_stats()["modes"]) >= {1, 2}
    assert "The evidence is undefined: some chains lack a mode" in " ".join(said.split())


def test_a_pilot_is_refused():
    assert "smc takes no pilot" in complaint("run", "--model", "normal", "--sampler", "smc",
                                             "--pilot", "auto", "-o", "run.h5")


def test_text_and_report_put_evidences_side_by_side():
    Path("model.c").write_text(REGRESSION)
    for terms in (2, 3):
        run("smc", "--model", "model.c", *regression_data(terms), "--chains", 16, "--draws", 200,
            output=f"{terms}.h5")
    said = mcsweep("reduce", "2.h5", "3.h5").stdout.split("== evidence ==")[1]
    line, parabola = (list(map(float, row.split()[1:5])) for row in said.splitlines()[2:4])
    exact = regression_evidence(2) - regression_evidence(3)
    assert parabola[2] == 0 and abs(line[2] - exact) < MOST_ERRORS * line[3] < 0.2
    mcsweep("report", "2.h5", "3.h5", "-o", "both.html")
    section = Path("both.html").read_text().split('id="evidence"')[1].split("<h2")[0]
    assert all(f"{number:.3f}" in section for number in line + parabola)
    assert "normalised" in said and "normalised" in section
