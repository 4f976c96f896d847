"""When a step size is converged, which is recommended, and what is said about it."""

import re

import numpy as np
import pytest

from hard_targets import HARD
from reducing import Verdict, normal, save, save_stan, sweep
from support import mcsweep, table


def judge(variables, *flags):
    return Verdict("reduce", save(variables), *flags)


def test_independent_draws_are_converged():
    verdict = judge({"x": normal(4, 1000)}, "--require-converged")
    assert verdict.converged and verdict.text.startswith("Converged")


def test_one_high_rhat_fails_and_is_named():
    apart = normal(4, 4000, 2) * [[1], [1], [1], [1.6]]
    verdict = judge({"good": normal(4, 4000), "bad": apart})
    assert verdict.curve.ess_min.item() > 400
    assert not verdict.converged and "R-hat of bad" in verdict.text
    assert judge({"good": normal(4, 4000), "bad": apart}, "--variables", "good").converged
    failure = mcsweep("reduce", "draws.csv", "--require-converged", status=3)
    assert "R-hat of bad" in failure.stderr and "good" in failure.stdout


def test_one_chain_apart_among_thousands_fails():
    x = normal(2000, 200)
    assert judge({"x": x}).converged
    x[12] += 5
    verdict = judge({"x": x})
    assert verdict.curve.rhat_max.item() < 1.01 and verdict.curve.ess_min.item() > 50 * 2000
    assert not verdict.converged and "stays apart from the others in x" in verdict.text


def test_ess_must_reach_400():
    half = normal(2, 80)
    verdict = judge({"x": np.hstack([half, half])[[0, 0]]})  # equal halves: R-hat is below 1
    assert verdict.curve.rhat_max.item() < 1 and verdict.curve.ess_min.item() < 400
    assert not verdict.converged and "at least 400" in verdict.text


def test_ess_must_reach_50_for_each_chain_unless_there_are_superchains():
    x = np.random.default_rng(1).permuted(np.tile(normal(1, 15), (200, 1)), axis=1).reshape(100, 30)
    x = np.repeat(x, 2, axis=1)
    verdict = judge({"x": x})
    assert verdict.curve.rhat_max.item() < 1.01 and 400 < verdict.curve.ess_min.item() < 5000
    assert not verdict.converged and "at least 5000" in verdict.text
    assert judge({"x": x}, "--superchains", 4).converged


def test_nested_rhat_decides_where_there_are_superchains():
    short = normal(1024, 20) + normal(1024, 1, 2)
    assert not judge({"x": short}).converged
    verdict = judge({"x": short}, "--superchains", 4)
    assert verdict.converged and verdict.curve.rhat_max.item() > 1.1
    verdict = judge({"x": short + (np.arange(1024) < 256)[:, None]}, "--superchains", 4)
    assert not verdict.converged and "nested R-hat of x" in verdict.text


@pytest.mark.parametrize("running, reducing", [
    (["--superchains", 8, "--init=5,5"], []), (["--init=[[5,5],[-5,-5]]"], ["--superchains", 8])])
def test_nested_rhat_does_not_decide_without_the_starts_that_it_needs(running, reducing):
    sweep(0.05, "--chains", 1024, "--draws", 50, "--warmup", 0, *running)
    verdict = Verdict("reduce", "run.h5", *reducing)
    assert verdict.curve.rhat_nested_max.item() < 1.01
    assert not verdict.converged and "Plain R-hat decides" in verdict.text


def test_a_curve_that_thinning_has_flattened_proposes_no_grid():
    flags = ["--model", "normal", "--draws", 2000]
    assert "cannot rank" not in sweep("1,2.4,10", *flags, "--thin", 2).text
    verdict = sweep("5,10", *flags, "--thin", 50)
    assert "cannot rank" in verdict.text and verdict.next_from is None


def test_constants_are_skipped_but_other_undefined_values_fail():
    x = normal(4, 1000)
    assert judge({"x": x, "constant": 0 * x + 3}).converged
    assert not judge({"constant": 0 * x + 3}).converged
    verdict = judge({"x": x, "broken": np.where(x > 3, np.nan, x)})
    assert not verdict.converged and re.search("broken is undefined.*NaN", verdict.text)


def test_one_stuck_chain_among_many_fails():
    x = normal(500, 300)
    x[123] = 0.7
    verdict = judge({"x": x})
    assert verdict.curve.rhat_max.item() < 1.01
    assert verdict.curve.stuck_chains.item() == 1 and not verdict.converged
    assert table("chains", "draws.csv").chain[0] == 124


@pytest.mark.parametrize("divergences, converged", [(0, True), (3, True), (4, False)])
def test_divergences_must_stay_under_a_thousandth(divergences, converged):
    x = normal(4, 1000)
    diverged = 1 * (np.arange(4000) < divergences).reshape(4, 1000)
    verdict = Verdict("reduce", *save_stan({"lp__": -x * x / 2, "divergent__": diverged, "x": x}))
    assert verdict.converged == converged and verdict.curve.divergences.item() == divergences
    assert (f"{divergences} divergences" if divergences else "No divergences") in verdict.text
    assert converged or "diverged" in verdict.lines[1]


@pytest.mark.parametrize("spread, divergences, converged",
                         [(1, 0, True), (1, 1, False), (-1, 1, False), (0.4, 3, True)])
def test_a_heavy_tail_allows_no_divergence(spread, divergences, converged):
    x = normal(4, 1000)
    y = np.sign(spread) * np.exp(spread * normal(4, 1000, 2))
    diverged = 1 * (np.arange(4000) < divergences).reshape(4, 1000)
    columns = {"lp__": -x * x / 2, "divergent__": diverged, "x": x, "y": y}
    verdict = Verdict("reduce", *save_stan(columns))
    assert verdict.converged == converged
    assert ("y has a heavy tail" in verdict.text) == (not converged)


def test_depth_hits_and_low_bfmi_get_advice():
    x, energy = normal(4, 1000), normal(4, 1000, 2).cumsum(1)
    depth = np.where(x > 1, 7, 3)
    columns = {"lp__": -x * x / 2, "treedepth__": depth, "divergent__": 0 * depth,
               "energy__": energy, "x": x}
    verdict = Verdict("reduce", *save_stan(columns, "#             max_depth = 7\n"))
    bfmi = (np.diff(energy) ** 2).sum(1) / (1000 * energy.var(1))
    assert verdict.curve.bfmi_min.item() == pytest.approx(bfmi.min(), rel=1e-9)
    assert verdict.curve.depth_hits.item() == (x > 1).sum()
    assert "raise max_depth" in verdict.text and "below 0.3" in verdict.text


def test_chains_in_two_modes_with_a_small_step_are_not_converged(tmp_path):
    (tmp_path / "starts.csv").write_text("-2,-1.5\n2.5,2\n")
    verdict = sweep("0.2", "--init", "starts.csv", "--chains", 4, "--draws", 45000)
    assert not verdict.converged and not verdict.curve.recommended.any()
    assert "Provisional" in verdict.text and "R-hat of x" in verdict.text


def test_a_huge_step_is_stuck_and_never_chosen():
    verdict = sweep("0.01,1e12", "--chains", 8, "--draws", 2000)
    assert verdict.curve.stuck_chains.tolist() == [0, 8] and verdict.best_step_size == 0.01
    verdict = sweep("1e12", "--chains", 8, "--draws", 2000, "--init", "0,0")
    assert not verdict.converged and "8 of 8 chains are stuck" in verdict.text
    assert verdict.next_to <= 1e12


def test_the_recommended_step_is_the_converged_one_with_most_ess_per_evaluation():
    verdict = sweep("0.02,1,2.2,2.4,2.6,30", "--model", "normal", "--chains", 8)
    curve = verdict.curve
    assert curve.converged.tolist() == [0, 1, 1, 1, 1, 1] and curve.recommended.sum() == 1
    assert curve.recommended.idxmax() == curve.ess_per_eval.idxmax() == verdict.best_step_size
    assert 2.2 <= verdict.good_from < verdict.good_to <= 2.6 and verdict.next_from is None


@pytest.mark.parametrize("grid", ["0.2,0.4,0.8", "8,16,32"])
def test_a_best_on_the_edge_leads_to_a_grid_that_holds_the_optimum(grid):
    text = sweep(grid, "--model", "normal", "--chains", 8).text
    verdict = sweep(re.search(r"--step-size (\S+)", text)[1], "--model", "normal", "--chains", 8)
    assert 1.5 < verdict.best_step_size < 4 and "--step-size" not in verdict.text


@pytest.mark.parametrize("step_size, draws", [(1, 2000), (1.5, 3000), (4, 500)])
def test_the_advised_number_of_draws_is_about_right(step_size, draws):
    def advice(count):
        return sweep(step_size, "--draws", count)

    needed = int(re.search(r"needs about (\d+) draws", advice(draws).text)[1])
    assert not advice(needed // 4).converged
    assert advice(needed).converged


def shifted(dim, distance):
    """Two means this far apart in each of two coordinates."""
    means = np.zeros((2, dim))
    means[1, :2] = distance
    return means


def sweep_from_first_mode(step_sizes, *flags, means, **data):
    start = ",".join(map(str, np.asarray(means)[0]))
    return sweep(step_sizes, f"--init={start}", *flags, means=means, **data)


def passes_but_for_the_exact_mean(verdict):
    """As a user's model would, which knows no answers."""
    return verdict.converged or verdict.lines[1].startswith("The chains agree, but")


def test_a_step_size_that_misses_a_mode_is_contradicted():
    verdict = sweep_from_first_mode("1.7,20", "--draws", 20000, means=[[-10, -10], [10, 10]])
    local, crossing = verdict.curve.loc[1.7], verdict.curve.loc[20]
    assert local.rhat_max < 1.001 < crossing.rhat_max and local.ess_min > 50000
    assert not local.converged and not local.recommended and verdict.best_step_size == 20
    assert re.search(r"contradicted: chains of step size 20 .* x\[\d\] = (9|10)", verdict.text)
    for selection in ["--step-size", 1.7], ["--variables", "x[2]"], ["--discard", 15000]:
        assert not table("curve", "run.h5", *selection).converged[0]


def test_a_file_of_other_step_sizes_can_contradict():
    for step_size in 1.7, 20:
        sweep(step_size, "--init=-10,-10", output=f"{step_size}.h5",
              means=[[-10, -10], [10, 10]])
    assert passes_but_for_the_exact_mean(Verdict("reduce", "1.7.h5"))
    assert "contradicted" in Verdict("reduce", "1.7.h5", "20.h5").text


def test_chains_that_all_miss_a_known_mode_are_not_converged():
    verdict = sweep_from_first_mode("1,1.7", means=[[0, -10], [0, 10]])
    assert not verdict.curve.converged.any() and not verdict.curve.recommended.any()
    assert re.match(r"NOT CONVERGED.* x\[2\] is -(9\.9|10).* the exact 0\.", verdict.text)
    assert "wrong mean" in mcsweep("reduce", "run.h5", "--require-converged", status=3).stdout
    part = Verdict("reduce", "run.h5", "--variables", "x[1]")
    assert part.converged and part.text.startswith("Judged on only 1 of the 2 variables: Recomm")


def test_a_step_size_whose_draws_are_gone_still_contradicts():
    verdict = sweep_from_first_mode("2.4,4000", "--draws", 1000, "--keep", "best",
                                    means=[[0], [40]])
    assert verdict.best_step_size == 2.4 and "It is contradicted" in verdict.text
    verdict = Verdict("reduce", "run.h5", "--discard", 10)
    assert verdict.curve.index.tolist() == [2.4] and "It is contradicted" in verdict.text


RIDGE = [[1, 0.99], [0.99, 1]]
MISSED_MODES = {
    "one dimension": ("2.4,40", dict(means=[[0], [40]])),
    "three dimensions": ("1.2,8", dict(means=shifted(3, 10))),
    "five dimensions": ("0.6,3.5", dict(means=shifted(5, 8))),
    "a light mode": ("1.7,14", dict(means=shifted(2, 13), weights=[0.9, 0.1])),
    "a very light mode": ("2.4,30", dict(means=[[0], [30]], weights=[0.98, 0.02])),
    "a heavy mode": ("1.7,14", dict(means=shifted(2, 13), weights=[0.02, 0.98])),
    "a narrow mode": ("2.4,30", dict(means=[[0], [30]], covariances=[[[1]], [[0.01]]])),
    "a wide mode": ("2.4,500", dict(means=[[0], [2000]], covariances=[[[1]], [[40000]]])),
    "modes on both sides": ("2.4,30", dict(means=[[0], [-30], [30]])),
    "many light modes": ("2.4,30", dict(means=[[0], [-30], [30], [-60], [60]],
                                        weights=[0.88, 0.03, 0.03, 0.03, 0.03])),
    "ridges side by side": ("0.2,2", dict(means=[[0, 0], [2, -2]], covariances=[RIDGE, RIDGE])),
    "tiny units": ("2.4e-9,4e-8", dict(means=[[1], [1 + 4e-8]], covariances=[[[1e-18]]] * 2)),
}


@pytest.mark.parametrize("case", MISSED_MODES)
def test_other_missed_modes(case):
    step_sizes, data = MISSED_MODES[case]
    # So many draws get the larger sketch, in which a mode of 2% cannot be missed by chance.
    flags = "--chains", 16, "--thin", 15, "--draws", 4096
    local = step_sizes.split(",")[0]
    assert passes_but_for_the_exact_mean(sweep_from_first_mode(local, *flags, **data))
    verdict = sweep_from_first_mode(step_sizes, *flags, **data)
    assert not verdict.curve.converged.iloc[0] and "contradicted" in verdict.text


def test_a_fine_grid_has_every_local_step_size_contradicted():
    curve = sweep_from_first_mode("0.5:60:100", "--chains", 4, "--draws", 5000,
                                  means=[[0], [40]]).curve
    local = curve[curve.index < 6]
    assert (local.rhat_max < 1.01).sum() > 40 and not local.converged.any()


def contradicted(curve, chains):
    passes = (curve.rhat_max < 1.01) & (curve.ess_min >= max(400, 50 * chains))
    return curve.index[passes & (curve.stuck_chains == 0) & (curve.converged == 0)].tolist()


ONE_REGION = {
    "normal": ("normal", "1e-4:1e3:15", [], {}),
    "far start": ("normal", "1e-4:30:15", ["--init", "50,-50", "--warmup", 2000], dict(dim=2)),
    "start at the peak": ("normal", "1e-4:1:9", ["--init", ",".join(["0"] * 20)], dict(dim=20)),
    "correlated": ("normal", "1e-3:3:9", [], dict(dim=3, rho=0.9)),
    "Student": ("student_t", "0.01:300:12", [], {}),
    "Cauchy": ("student_t", "0.01:300:12", [], dict(nu=1)),
    "bounded": ("beta", "1e-4:10:12", [], {}),
    "mixture": ("mixture", "1e-3:30:12", [], {}),
}


def check_no_false_alarm(case, seed, chains):
    model, step_sizes, flags, data = ONE_REGION[case]
    thin = max(20, 160 // chains)  # long enough that there is something to contradict
    verdict = sweep(step_sizes, "--model", model, "--chains", chains, "--draws", 2000,
                    "--thin", thin, "--seed", seed, *flags, **data)
    assert verdict.converged and contradicted(verdict.curve, chains) == []
    assert "the exact" not in verdict.text


@pytest.mark.parametrize("case", ONE_REGION)
def test_slow_or_wild_chains_contradict_nothing(case):
    check_no_false_alarm(case, 1, 8)


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("case", ONE_REGION)
def test_no_false_alarm_over_many_seeds(case):
    for seed in range(2, 14):
        check_no_false_alarm(case, seed, [2, 4, 32][seed % 3])


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("step_sizes, flags, data", [
    ("0.1,2.4,20", ["--model", "normal", "--chains", 4, "--draws", 20000], {}),
    ("0.3,0.76,1.5", ["--model", "normal", "--chains", 8, "--draws", 4000], dict(dim=10)),
    ("1,4,10", ["--chains", 32, "--draws", 5000], {}),
])
def test_the_standard_error_is_the_scatter_over_seeds(step_sizes, flags, data):
    curves = [sweep(step_sizes, "--seed", seed, *flags, **data).curve for seed in range(60)]
    scatter = np.std([curve.ess_per_eval for curve in curves], axis=0, ddof=1)
    stated = np.sqrt(np.mean([curve.ess_per_eval_se ** 2 for curve in curves], axis=0))
    # The scatter of 60 values is itself uncertain by 9%; this allows four times that.
    assert np.abs(np.log(stated / scatter)).max() < 0.37


def test_chains_that_tuning_traps_in_a_narrow_mode_are_not_converged():
    run = "run", "--model", HARD["two boxes"].save(), "--threads", 1, "--force", "--sampler"
    verdict = Verdict(*run, "adaptive")
    assert verdict.curve.rhat_max.item() < 1.01 and verdict.variables.q5.item() > 0.9
    assert not verdict.converged and "never visit a part of the start range" in verdict.text
    assert Verdict(*run, "jump").converged
