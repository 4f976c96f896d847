"""What every sampler must do. One is tested here by being in `mcsweep list`."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import support
from mutants import mutant
from running import draws_done
from support import arrays, assert_same_draws, mcsweep, simd_variants
from targets import (BUILT_IN, FAR_APART, MOST_ERRORS, assert_expected, chain_stats, check_weights,
                     draws, listed, mixture, run)

SAMPLERS = listed("Samplers")
each_sampler = pytest.mark.parametrize("sampler", SAMPLERS)

# A gradient leads away from the other mode, and no single scale suits a funnel. The invariance
# test covers these pairs too.
FOLLOW_GRADIENTS = {"mala", "hmc", "nuts"}
UNSUITED = {"mixture": FOLLOW_GRADIENTS, "bimodal": FOLLOW_GRADIENTS,
            "funnel": FOLLOW_GRADIENTS | {"rwm", "adaptive", "independence"}}
# Transitions that do much more work than one step.
EFFORT = {"tempering": 10, "hmc": 3, "nuts": 3}

# The components overlap and differ in shape, so that proposals are far from symmetric.
LOPSIDED = mixture([2, 3, 1], [[0, 0], [2.5, 1], [-1, 3]], [2, 0.1, [[0.5, 0.3], [0.3, 0.3]]])


def test_every_model_has_a_target():
    assert list(BUILT_IN) == listed("Models")
    assert {"rwm", "adaptive", "gibbs", "independence", "jump", "tempering"} < set(SAMPLERS)


def check_long_run(sampler, target, *flags, length=1):
    effort = EFFORT.get(sampler, 1)
    run(sampler, *target.flags, "--step-size", "auto", "--chains", 64, "--draws", 400,
        "--warmup", 4000 // effort, "--thin", 20 * length // effort, *flags)
    target.assert_sampled()


@pytest.mark.unsanitized
@pytest.mark.parametrize("length", [1, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("sampler, model", [
    (sampler, model) for sampler in SAMPLERS for model in BUILT_IN
    if sampler not in UNSUITED.get(model, ())])
def test_moments_and_quantiles(sampler, model, length):
    # A walk that enters the funnel's neck stays long, so the errors are larger there.
    check_long_run(sampler, BUILT_IN[model], length=max(length, 4 if model == "funnel" else 1))


def check_local_steps_between_components():
    check_long_run("jump", LOPSIDED, "--jump-probability", 0.001, length=2)


def test_local_steps_between_components():
    check_local_steps_between_components()


def check_invariance(sampler, target, chains):
    """Every chain starts at an exact draw, so each later draw is one too."""
    generator = np.random.default_rng(7)
    starts = target.draw(generator, chains)
    step = {"beta": 0.2, "linreg": 0.1}.get(target.model, 0.7)
    np.savetxt("starts.csv", starts, delimiter=",")
    run(sampler, *target.flags, "--init", "starts.csv", "--chains", chains, "--warmup", 0,
        "--draws", 16, "--step-size", step, "--table", "curve")
    x, exact = draws(target.names), target.draw(generator, 10 * chains)
    assert np.mean(np.any(x[:, -1] != starts, axis=-1)) > 0.2
    target.assert_sampled()
    centre, scale = np.median(exact, axis=0), stats.iqr(exact, axis=0)

    def features(points):
        z = (points - centre) / scale
        return [*z.T, z.sum(axis=-1), np.abs(z).sum(axis=-1)]
    for draw in (0, -1):
        for ours, theirs in zip(features(x[:, draw]), features(exact)):
            chance = stats.ks_2samp(ours, theirs, method="asymp").pvalue
            assert chance > 2 * stats.norm.sf(MOST_ERRORS), "biased"


@pytest.mark.unsanitized
@each_sampler
@pytest.mark.parametrize("model", [
    model if model in ("mixture", "beta") else pytest.param(model, marks=pytest.mark.slow)
    for model in BUILT_IN])
def test_exact_draws_in_exact_draws_out(sampler, model):
    check_invariance(sampler, BUILT_IN[model], 4000)


def shortly(sampler, target, *flags, **options):
    return run(sampler, *target.flags, "--warmup", 300, "--save-warmup", "--draws", 30, *flags,
               **options)


def assert_same_chains(first, second):
    assert_same_draws(first, second)
    ours, theirs = chain_stats(first), chain_stats(second)
    for name in ours.keys() - {"seconds"}:
        np.testing.assert_array_equal(ours[name], theirs[name], name)


SPACIOUS = mixture([1, 2, 3], [[-6, 0, 1], [5, 5, 0], [0, -7, 4]], [1, 0.1, 2])


@each_sampler
@pytest.mark.parametrize("target", [LOPSIDED, SPACIOUS, BUILT_IN["funnel"]],
                         ids=["lopsided", "spacious", "funnel"])
def test_same_bits_whatever_the_variant_threads_and_neighbours(sampler, target):
    flags = ["--step-size", "auto", "--chains", 11]
    for threads, simd in enumerate(simd_variants(), 1):
        shortly(sampler, target, *flags, "--simd", simd, "--threads", threads, output=f"{simd}.h5")
    for simd in simd_variants():
        assert_same_chains(f"{simd}.h5", "portable.h5")
    shortly(sampler, target, "--step-size", "auto", "--chains", 1, output="alone.h5")
    together = arrays("portable.h5")
    for name, values in arrays("alone.h5").items():
        np.testing.assert_array_equal(values, together[name][:1], name)


@each_sampler
@pytest.mark.parametrize("ranks", [None, pytest.param(3, marks=pytest.mark.slow)])
def test_a_step_size_gives_the_same_bits_in_any_grid(sampler, ranks):
    shortly(sampler, LOPSIDED, "--step-size", "0.2,0.5,1.5", "--chains", 5, ranks=ranks)
    shortly(sampler, LOPSIDED, "--step-size", 0.5, "--chains", 3, output="alone.h5")
    grid = arrays("run.h5")
    for name, values in arrays("alone.h5").items():
        np.testing.assert_array_equal(values, grid[name][1:2, :3], name)
    acceptance = chain_stats()["acceptance"].mean(axis=1)
    assert len(set(acceptance)) == 3


# Two modes. It asks its own process to stop after a number of calls.
STOPPING = r"""
#include <mcsweep/model.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

struct data { long stop_at; };
struct parameters { double x, y; };

static void setup(struct mc_setup *s, struct data *d)
{
    d->stop_at = getenv("STOP_AT") ? atol(getenv("STOP_AT")) : 0;
    mc_parameter(s, x);
    mc_parameter(s, y);
}

static double density(const struct data *d, const struct parameters *p)
{
    static long calls;
    if (++calls == d->stop_at)
        raise(SIGUSR1);
    return -pow(fabs(p->x) - 3, 2) / 2 - pow(p->y - p->x / 4, 2);
}

MC_POINTWISE_MODEL(.setup = setup, .density = density);
"""


@pytest.fixture(scope="module")
def stopping_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("stopping") / "stopping.c"
    path.write_text(STOPPING)
    return path


@pytest.mark.unsanitized
@each_sampler
def test_stops_in_and_after_warm_up_change_no_bit(sampler, stopping_model):
    chains = 3
    flags = ["--model", stopping_model, "--step-size", "auto", "--chains", chains, "--warmup", 140,
             "--save-warmup"]
    run(sampler, *flags, "--draws", 50, output="unbroken.h5")
    calls = chain_stats("unbroken.h5")["evaluations"].sum() / 50
    stops = []
    for count in itertools.count():
        assert count < 100
        env = {"STOP_AT": str(4 * chains + int(2 * calls) * (count > 1))}
        result = mcsweep("run", "--sampler", sampler, *flags, "--draws", 40, "-o", "run.h5",
                         env=env, status=None)
        if result.returncode != 75:
            break
        stops.append(draws_done("run.h5.partial"))
    assert result.returncode == 0, result.stderr
    assert stops.count(0) >= 3 and max(stops) > 0
    assert "continuing" in result.stderr
    mcsweep("run", "--sampler", sampler, *flags, "--draws", 50, "-o", "run.h5")
    assert_same_draws("run.h5", "unbroken.h5")
    assert not Path("run.h5.partial").exists()


@each_sampler
def test_any_length_of_warm_up_works_and_ends_in_a_frozen_step(sampler):
    for warmup in (0, 1, 5, 30):
        run(sampler, "--step-size", "auto", "--chains", 3, "--warmup", warmup, "--draws", 60)
        found = arrays("run.h5")
        assert np.all(np.isfinite(found["posterior/x"]))
        assert np.all(found["sample_stats/step_size"].T == chain_stats()["adapted_step_size"])


@each_sampler
def test_lp_and_accepted_describe_the_draws(sampler):
    shortly(sampler, BUILT_IN["beta"], "--step-size", "auto", "--chains", 9)
    found = arrays("run.h5")
    p = found["posterior/p"]
    np.testing.assert_allclose(found["sample_stats/lp"], 9 * np.log(p) + 3 * np.log1p(-p))
    assert np.all(found["sample_stats/accepted"][:, 1:][np.diff(p) != 0])


# Its setting `kind` picks a density that no sampler can be good at.
AWKWARD = r"""
#include <mcsweep/model.h>

struct data { int kind; };
struct parameters { mc_real x, y; };

static void setup(struct mc_setup *s, struct data *d)
{
    d->kind = mc_read_integer(s, "kind", 0, 3);
    mc_parameter(s, x);
    mc_parameter(s, y);
}

static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real normal = -(p->x * p->x + p->y * p->y) / 2;
    mc_real kinds[] = {mc_select((mc_abs(p->x) < 3) & (mc_abs(p->y) < 1), 0, -INFINITY),
                       mc_select(p->x < 1, normal, NAN),
                       mc_select((p->x == 0.5) & (p->y == 0.5), 0, -INFINITY), mc_splat(0)};
    return kinds[d->kind];
}

MC_MODEL(.setup = setup, .density = density);
"""


@pytest.fixture(scope="module")
def awkward_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("awkward") / "awkward.c"
    path.write_text(AWKWARD)
    return path


@pytest.mark.parametrize("sampler", sorted(set(SAMPLERS) - FOLLOW_GRADIENTS))
def test_a_plateau_a_cliff_a_point_and_an_endless_plain(sampler, awkward_model):
    def sample(kind):
        result = run(sampler, "--model", awkward_model, "--set", f"kind={kind}",
                     "--init", "0.5,0.5", "--step-size", "auto", "--warmup", 600, "--draws", 600)
        return result, draws(["x", "y"])
    assert_expected(sample(0)[1] ** 2, [3, 1 / 3], 0.1)
    result, x = sample(1)
    assert_expected(x, [-stats.norm.pdf(1) / stats.norm.cdf(1), 0], 0.05)
    assert "NaN" in result.stderr
    for kind in (2, 3):
        result, x = sample(kind)
        assert np.all(np.isfinite(x)) and "NOT CONVERGED" in result.stdout


def assert_biased(check, *arguments):
    with pytest.raises(AssertionError, match="^biased"):
        check(*arguments)


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("source, right, wrong, samplers", [
    ("moves/mixture.c", "decide(mixture, batch, v, mixture->log_ratio[v])",
     "decide(mixture, batch, v, mc_splat(0))", ["independence", "jump"]),
    ("samplers/tempering.c", "*a = mc_select(lanes, *b, was);", "", ["tempering"]),
], ids=["no Hastings term", "a swap copies the hot state"])
def test_the_suite_notices_a_fault(source, right, wrong, samplers, monkeypatch):
    monkeypatch.setattr(support, "PROGRAM", mutant(f"src/{source}", right, wrong))
    for sampler in samplers:
        assert_biased(check_long_run, sampler, BUILT_IN["mixture"])
        assert_biased(check_invariance, sampler, BUILT_IN["mixture"], 4000)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_suite_notices_a_local_step_without_its_hastings_term(monkeypatch):
    monkeypatch.setattr(support, "PROGRAM", mutant(
        "src/moves/mixture.c", "step_hastings(dim, mixture, batch, v, step[v])", "mc_splat(0)"))
    assert_biased(check_local_steps_between_components)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_suite_notices_a_swap_that_copies_the_cold_state(monkeypatch):
    """That leaves a valid walk, which never changes mode."""
    monkeypatch.setattr(support, "PROGRAM", mutant(
        "src/samplers/tempering.c", "*b = mc_select(lanes, was, *b);", ""))
    assert_biased(check_weights, "tempering", FAR_APART, "--draws", 1000)
