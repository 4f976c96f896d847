"""What is particular to mala, hmc and nuts. test_samplers.py holds what all samplers must do."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gradient.plain_nuts import count_steps
from support import ROOT, arrays, assert_same_draws, mcsweep, shared, simd_variants, table

SAMPLERS = ["mala", "hmc", "nuts"]
POSTERIORS = sorted(path.stem for path in ROOT.glob("configs/posteriors/*.c"))
BANANA, COUNTED, GROWTH, REGRESSION, TRAPS = (
    ROOT / f"tests/gradient/{name}.c"
    for name in ("banana", "counted", "growth", "regression", "traps"))


def run(sampler, *flags, output="run.h5", **options):
    Path(output).unlink(missing_ok=True)
    return mcsweep("run", "--sampler", sampler, *flags, "-o", output, **options)


def normal(**items):
    return ["--model", "normal", *(f"--set={name}={value}" for name, value in items.items())]


def regression(x, y, prior_sd):
    Path("data.json").write_text(json.dumps({"x": x.tolist(), "y": y.tolist(),
                                             "prior_sd": prior_sd}))
    return ["--model", REGRESSION, "--data", "data.json"]


def mixture(**items):
    Path("data.json").write_text(json.dumps({name: np.asarray(value).tolist()
                                             for name, value in items.items()}))
    return ["--model", "mixture", "--data", "data.json"]


def read(group):
    return {Path(name).name: values for name, values in arrays("run.h5", [group]).items()}


def assert_mean(values, expected):
    """Of [chain, draw, ...], by the scatter of the independent chains."""
    means = values.mean(axis=1)
    limit = stats.t.isf(1e-5, len(means) - 1)
    assert np.all(abs(means.mean(axis=0) - expected) < limit * stats.sem(means))


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4))])
@pytest.mark.parametrize("name", POSTERIORS)
def test_reference_posteriors(name, seed):
    folder = shared("posteriors", name)
    run("nuts", "--model", ROOT / f"configs/posteriors/{name}.c", "--data", folder / "data.json",
        "--seed", seed, "--require-converged")
    reference = pd.read_csv(folder / "reference.csv", index_col="parameter")
    ours = table("variables", "run.h5").set_index("variable").loc[reference.index]
    assert ours.ess_bulk.min() > 8000
    error = np.hypot(ours.mcse_mean, reference.mcse_mean)
    assert (abs(ours["mean"] - reference["mean"]) <= 4 * error).all()
    assert (abs(ours.sd - reference.sd) <= 0.03 * reference.sd + 4 * ours.mcse_sd).all()
    for quantile in ("q5", "q95"):
        # 2.1 sd is the error of a normal's 5% quantile from one draw.
        allowed = reference.sd * (0.1 + 4 * 2.1 / np.sqrt(ours.ess_tail))
        assert (abs(ours[quantile] - reference[quantile]) <= allowed).all()


@pytest.mark.slow
def test_no_chain_stays_in_the_local_mode_of_the_mixture():
    """From one start each, one chain in seventy does, at a log density lower by 450."""
    name = "low_dim_gauss_mix-low_dim_gauss_mix"
    run("nuts", "--model", ROOT / f"configs/posteriors/{name}.c", "--data",
        shared("posteriors", name, "data.json"), "--chains", 400, "--draws", 10)
    assert np.ptp(read("sample_stats")["lp"]) < 50


def test_trees_are_those_of_the_recursive_algorithm():
    sd, generator = np.array([0.3, 1, 2.5]), np.random.default_rng(1)
    run("nuts", *normal(dim=3, sd=sd.tolist()), "--metric", "unit", "--step-size", 0.4,
        "--warmup", 100, "--thin", 5)
    ours = read("sample_stats")["n_steps"].ravel()
    theirs = [count_steps(generator, sd, 0.4) for _ in range(3000)]
    edges = [1, 3, 4, 7, 8, 15, 16, 23, 24, 31, 1024]
    counts = np.array([np.histogram(steps, edges)[0] for steps in (ours, theirs)])
    assert stats.chi2_contingency(counts[:, counts.sum(axis=0) > 0]).pvalue > 1e-3


def test_lanes_do_not_wait_for_the_deepest_tree():
    result = run("nuts", "--model", COUNTED, "--simd", "portable", "--chains", 2, "--warmup", 0,
                 "--step-size", 0.02, "--draws", 3000)
    calls = max(map(int, re.findall(r"calls: (\d+)", result.stderr)))
    steps = read("sample_stats")["n_steps"][0]
    least, in_lockstep = steps.sum(axis=1).max(), steps.max(axis=0).sum()
    assert least <= calls < least + (in_lockstep - least) / 3


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_exact_where_the_integrator_is_far_from_it(sampler):
    """A skewed target with walls, at a step size where a wrong weight or ratio shows."""
    run(sampler, "--model", "beta", "--metric", "unit", "--step-size", 0.2, "--chains", 64,
        "--warmup", 200, "--draws", 500, "--thin", 20)
    p = read("posterior")["p"][0]
    assert read("chain_stats")["acceptance"].mean() < 0.7
    for power in (1, 2, 4):
        assert_mean(p**power, stats.beta(10, 4).moment(power))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_sample_stats_describe_the_draws(sampler):
    run(sampler, *normal(dim=6, rho=0.9), "--draws", 1000)
    draws, chains = read("sample_stats"), read("chain_stats")
    assert {"lp", "diverging", "energy", "acceptance_rate", "n_steps", "step_size"} <= set(draws)
    kinetic = draws["energy"] + draws["lp"]
    assert kinetic.min() > 0
    assert_mean(kinetic, 3)
    assert draws["acceptance_rate"].mean() == pytest.approx(chains["acceptance"].mean(), abs=0.01)
    assert np.array_equal(draws["n_steps"].sum(axis=1), chains["evaluations"])
    assert np.all(draws["step_size"] == chains["adapted_step_size"][:, None])
    moved = np.diff(read("posterior")["x"], axis=1).any(axis=2)
    assert np.array_equal(moved, draws["accepted"][:, 1:])


def test_the_depth_limit_is_kept_and_reported():
    result = run("nuts", *normal(dim=2), "--step-size", 0.15, "--max-depth", 4, "--draws", 200)
    draws = read("sample_stats")
    steps, depth, cut = draws["n_steps"], draws["tree_depth"], draws["reached_max_treedepth"] == 1
    assert np.all((2**depth - 1 <= steps) & (steps < 2**(depth + 1))) and steps.max() == 15
    assert 0.1 < cut.mean() < 0.9 and np.all(depth[cut] == 4)
    assert read("chain_stats")["depth_hits"].sum() == cut.sum()
    assert f"{cut.sum()} transitions" in result.stdout and "max_depth" in result.stdout


@pytest.mark.parametrize("mean, least, most", [(1, 1, 1), (2, 1, 3), (7, 3, 11), (20, 10, 30)])
def test_hmc_jitters_its_length_about_leapfrog_steps(mean, least, most):
    run("hmc", *normal(), "--leapfrog-steps", mean, "--warmup", 100, "--draws", 300)
    steps = read("sample_stats")["n_steps"]
    assert (steps.min(), steps.max()) == (least, most)
    assert abs(steps.mean() - mean) <= 4.5 * stats.sem(steps, axis=None)


@pytest.mark.parametrize("sampler", ["hmc", "nuts"])
def test_the_funnel_diverges_and_is_not_converged(sampler):
    result = run(sampler, "--model", "funnel", "--require-converged", status=3)
    count = read("sample_stats")["diverging"].sum()
    assert count == read("chain_stats")["divergences"].sum() > 32
    assert f"{count} divergences" in result.stdout and "E-BFMI" in result.stdout


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("target", [0.6, 0.95])
def test_the_target_acceptance_is_met(sampler, target):
    """Chains scatter by up to 0.06, so the mean of these has an error of 0.005."""
    run(sampler, *normal(dim=20), "--target-acceptance", target, "--chains", 128, "--draws", 300)
    assert read("chain_stats")["acceptance"].mean() == pytest.approx(target, abs=0.05)


@pytest.mark.parametrize("metric, rho, dense", [
    ("auto", 0, 0), ("auto", 0.999999, 1), ("dense", 0, 1), ("diag", 0, 0)])
def test_the_metric_fits_scales_from_1e_minus_7_to_1e7(metric, rho, dense):
    sd = [1e-7, 1, 1e7, 3]
    run("nuts", *normal(dim=4, sd=sd, rho=rho), "--metric", metric, "--init=-100:100",
        "--require-converged")
    chains = read("chain_stats")
    assert np.all(chains["metric_dense"] == dense)
    assert np.allclose(chains["metric_scale"] / sd, 1, atol=0.05)
    assert read("sample_stats")["n_steps"].mean() < 4


def test_a_unit_metric_stays_and_a_given_step_size_is_held():
    run("nuts", *normal(dim=2, sd=[1, 5]), "--metric", "unit", "--draws", 10)
    assert np.all(read("chain_stats")["metric_scale"] == 1)
    run("mala", *normal(dim=2, sd=[1e-3, 50]), "--step-size", "0.01,30", "--metric", "diag",
        "--draws", 200)
    assert np.allclose(read("chain_stats")["metric_scale"], [1e-3, 50], rtol=1e-6)
    moves = np.diff(read("posterior")["x"][0], axis=1).std(axis=(0, 1))
    assert np.allclose(moves, [1e-5, 0.5], rtol=0.05, atol=0)
    assert read("chain_stats")["acceptance"][1].mean() < 0.01


def test_a_dense_metric_is_found_in_many_dimensions():
    run("nuts", *normal(dim=80, rho=0.99), "--chains", 8, "--require-converged")
    assert read("sample_stats")["n_steps"].mean() < 10


@pytest.mark.parametrize("flags", [[], ["--superchains", 16]], ids=["several starts", "one start"])
def test_a_raw_cubic_in_the_year_needs_no_flag_and_no_gradient(flags):
    """The design's condition number is 1e16, and the starts lie 1e12 sd away."""
    x = np.vander(np.arange(1950.0, 2020), 4, increasing=True)
    y = x @ [1e3, -1, 1e-3, 1e-7] + np.random.default_rng(1).normal(size=len(x))
    result = run("nuts", *regression(x, y, 1e12), *flags, "--require-converged")
    assert "no gradient" in result.stderr and "11 evaluations" in result.stderr
    lengths = np.linalg.norm(x, axis=0)
    assert_mean(read("posterior")["b"], np.linalg.lstsq(x / lengths, y, rcond=None)[0] / lengths)
    steps = read("sample_stats")["n_steps"]
    assert steps.mean() < 5
    curve = table("curve", "run.h5")
    assert curve.ess_per_eval[0] == pytest.approx(curve.ess_min[0] / (11 * steps.sum()))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_traps_catch_no_chain(sampler):
    run(sampler, "--model", TRAPS, "--set", "depth=100", "--chains", 200, "--draws", 300)
    for draws in read("posterior").values():
        assert abs(draws).max() < 6
        assert_mean(draws, 0)
        assert_mean(draws**2, 1)


def test_no_chain_stays_on_the_ridge_of_a_growth_curve():
    x = np.linspace(1, 30, 27)
    y = 2.6 - 0.86**x + np.random.default_rng(1).normal(0, 0.07, len(x))
    pd.DataFrame({"x": x, "y": y}).to_csv("data.csv")
    run("nuts", "--model", GROWTH, "--data", "data.csv", "--chains", 512, "--draws", 20)
    assert np.median(read("posterior")["a"], axis=1).max() < 3


def test_a_mode_of_any_weight_and_a_given_start_are_kept():
    run("nuts", "--model", TRAPS, "--set", "depth=10", "--chains", 400, "--draws", 5)
    by_start = read("chain_stats")["start"][:, 0] > 41
    assert by_start.sum() > 3 and np.mean(read("posterior")["a"][by_start] > 70) > 0.5
    run("nuts", "--model", TRAPS, "--set", "depth=100", "--init", "80,0,0", "--draws", 5)
    assert read("posterior")["a"].min() > 70


def test_the_optimiser_does_not_empty_a_narrow_mode():
    """Three starts in ten lie where it is the higher."""
    means, sds = np.zeros((2, 50)), np.outer([0.1, 1], np.ones(50))
    means[:, 0], sds[:, 0] = [-1, 1], 0.022
    target = mixture(means=means, covariances=[np.diag(v) for v in sds**2])
    run("nuts", *target, "--init=-2:2", "--chains", 128, "--warmup", 450, "--draws", 1)
    assert np.mean(read("posterior")["x"][:, 0, 0] < 0) > 0.15


def slow_to_reach():
    axes = np.linalg.qr(np.random.default_rng(1).normal(size=(10, 10)))[0] * np.logspace(-2, 2, 10)
    return [10, -10], [0.03**2 * np.eye(10), axes @ axes.T], "auto"


def wide_and_low():
    """Its peak is lower by 136, and the starts lie on both sides of the ridge between the two."""
    return [0, 6.5e5], [1e-4 * np.eye(10), 1e8 * np.eye(10)], "-1.2:1.2"


@pytest.mark.parametrize("heavy_mode", [slow_to_reach, wide_and_low])
@pytest.mark.parametrize("sampler", ["mala", "nuts"])
def test_warm_up_takes_no_chain_from_a_heavy_mode(sampler, heavy_mode):
    """A warm-up of 40 has the same starts, and is too short to weigh modes."""
    centres, covariances, init = heavy_mode()
    means = np.outer(centres, np.ones(10))
    target = mixture(weights=[0.1, 0.9], means=means, covariances=covariances)
    in_heavy = []
    for warmup in (40, 1000):
        run(sampler, *target, f"--init={init}", "--chains", 48, "--warmup", warmup, "--draws", 1)
        in_heavy.append(abs(read("posterior")["x"][:, 0] - means[0]).max(axis=1) > 1)
    assert 0.1 < in_heavy[0].mean() < 0.9
    assert np.array_equal(*in_heavy)


@pytest.mark.parametrize("sampler", ["nuts", "jump"])
@pytest.mark.parametrize("items", [[], ["width=0.001"], ["far=300"], ["cusp=1"]], ids=str)
def test_chains_that_start_on_a_long_climb_stay_on_it(sampler, items):
    """A random walk's first steps cross the ridge either way, so its side is taken after them. No
    optimiser can follow the cusp, so 3% of the chains that climb it jump off."""
    run(sampler, "--model", BANANA, *(f"--set={item}" for item in items),
        "--chains", 24 if sampler == "nuts" else 128,
        "--draws", 100, "--init", "-2:4",
        *(["--max-depth", 5] if sampler == "nuts" else ["--save-warmup"]))
    z = (read("chain_stats")["start"][:, 0] if sampler == "nuts"
         else read("warmup_posterior")["z"][:, 50])
    stayed = read("posterior")["z"][z > 1.5, -1] > 1
    least = 0.9 if (sampler, items) == ("jump", ["cusp=1"]) else 1
    assert len(stayed) > 4 and stayed.mean() >= least


def test_a_light_mode_is_kept_if_it_is_so_far_off_that_it_moves_the_mean():
    target = mixture(weights=[1, 1e-7], means=[[0], [1e8]], covariances=[[[1]], [[1]]])
    run("nuts", *target, "--init=0:1e8", "--draws", 5)
    assert np.array_equal(read("posterior")["x"][:, 0] > 5e7, read("chain_stats")["start"] > 5e7)


def test_a_mode_that_warm_up_finds_and_loses_fails_the_run():
    """Hot rungs melt the banana, and never enter it again."""
    result = run("tempering", "--model", BANANA, "--set", "sd=0.01", "--chains", 16, "--draws",
                 1000, "--warmup", 2000, "--require-converged", status=3)
    assert read("posterior")["z"].max() < 1 and "never visit" in " ".join(result.stdout.split())


@pytest.mark.parametrize("sampler", ["hmc", "nuts"])
@pytest.mark.parametrize("successes, failures", [(9, 3), (0, 0), (0, 40), (0.3, 1)])
def test_walls_are_no_obstacle(sampler, successes, failures):
    run(sampler, "--model", "beta", "--set", f"successes={successes}", "--set",
        f"failures={failures}", "--require-converged")
    for power in (1, 2):
        assert_mean(read("posterior")["p"]**power,
                    stats.beta(successes + 1, failures + 1).moment(power))


def test_hmc_accepts_no_step_that_overshoots_the_whole_support():
    run("hmc", "--model", "beta", "--metric", "unit", "--step-size", 1e6, "--leapfrog-steps", 4,
        "--draws", 100, "--warmup", 0)
    assert read("chain_stats")["acceptance"].max() == 0


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_nan_gradient_is_shown(sampler):
    result = run(sampler, "--model", TRAPS, "--set", "depth=100", "--chains", 8, "--draws", 100)
    first = re.search(r"gradient was NaN at \d+ proposals; the first .* c = (\S+)", result.stderr)
    assert 0.5 < float(first[1]) < 1


@pytest.mark.parametrize("warmup", [0, 1, 9, 10, 40])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_short_warm_ups(sampler, warmup):
    run(sampler, *normal(dim=2), "--warmup", warmup, "--draws", 400, "--chains", 16)
    assert_mean(read("posterior")["x"][:, 200:]**2, 1)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("by_differences", [False, True])
def test_same_bits_among_dense_and_diagonal_neighbours(sampler, by_differences):
    model = ["--model", "funnel", "--set", "dim=2"]
    if by_differences:
        # The correlation of the coefficients is just where a dense metric begins to pay.
        x = np.column_stack([np.ones(12), 0.24 + np.tile([-1, 1], 6)])
        model = regression(x, np.tile([-1, -1, 1, 1], 3), 10)
    flags = [*model, "--chains", 21, "--warmup", 500, "--draws", 100, "--save-warmup"]
    run(sampler, *flags, "--threads", 1)
    assert 0 < read("chain_stats")["metric_dense"].mean() < 1
    for simd in simd_variants():
        run(sampler, *flags, "--simd", simd, "--threads", 3, "--checkpoint-every", "0.001s",
            output="other.h5")
        assert_same_draws("run.h5", "other.h5")


@pytest.mark.unsanitized
@pytest.mark.parametrize("sampler, best", [("mala", 0.574), ("hmc", 0.651)])
def test_sweeps_peak_near_the_acceptance_of_theory(sampler, best):
    mcsweep("run", ROOT / f"configs/{sampler}-100d.yaml", "-o", "run.h5")
    curve = table("curve", "run.h5")
    assert curve.recommended.idxmax() == curve.ess_per_eval.idxmax()
    assert curve.acceptance[curve.recommended.idxmax()] == pytest.approx(best, abs=0.05)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_simulation_based_calibration():
    """Talts et al. (2018). Each chain gives one draw, so the draws are independent."""
    generator = np.random.default_rng(1)
    x = np.column_stack([np.ones(6), np.linspace(0, 3, 6)])
    ranks = []
    for seed in range(240):
        b, sigma = generator.normal(size=2), generator.lognormal()
        y = generator.normal(x @ b, sigma)
        run("nuts", *regression(x, y, 1), "--seed", seed, "--chains", 23, "--warmup", 200,
            "--thin", 20, "--draws", 1, "--threads", 1)
        posterior = read("posterior")
        draws = np.column_stack([posterior["b"][:, 0], posterior["sigma"][:, 0]])
        points = np.vstack([[*b, sigma], draws])
        fit = stats.norm.logpdf(y, points[:, :2] @ x.T, points[:, 2:]).sum(axis=1)
        points = np.column_stack([points, fit])
        ranks.append((points[1:] < points[0]).sum(axis=0))
    for column in np.transpose(ranks):
        assert stats.chisquare(np.bincount(column // 3, minlength=8)).pvalue > 1e-3
