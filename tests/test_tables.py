"""The four tables, their formats, and the flags that select what is reduced."""

import csv
import io
import json
import os
import resource

import h5py
import numpy as np
import pandas as pd
import pytest

from reducing import Verdict, normal, save, sweep
from support import arrays, mcsweep, simd_variants, table

CURVE = ("step_size acceptance ess_min ess_per_eval ess_per_eval_se rhat_max stuck_chains "
         "converged recommended").split()
VARIABLES = ("step_size variable mean sd q5 median q95 rhat rhat_split rhat_classic ess_bulk "
             "ess_tail ess_mean mcse_mean mcse_sd tau acf1 note").split()
TABLES = ["curve", "variables", "chains", "covariance"]
STEPS = [0.5, 2.5, 4, 12]
SHAPE = ["--chains", 7, "--draws", 6001, "--thin", 3]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "run.h5"
    sweep(",".join(map(str, STEPS)), *SHAPE, output=path)
    return path


def test_curve_follows_from_the_variables_and_chains(run):
    curve, variables = table("curve", run), table("variables", run)
    assert list(curve) == CURVE + ["r_minus_1", "rhat_multivariate"]
    assert list(variables) == VARIABLES + ["exact_mean", "exact_sd"]
    by_step = variables.groupby("step_size")
    assert curve.step_size.tolist() == STEPS
    assert curve.ess_min.tolist() == by_step.ess_bulk.min().tolist()
    assert curve.rhat_max.tolist() == by_step.rhat.max().tolist()
    assert np.allclose(curve.ess_per_eval, curve.ess_min / (7 * 6001 * 3), rtol=1e-14)
    acceptance = arrays(run, ["chain_stats"])["chain_stats/acceptance"]
    assert np.allclose(curve.acceptance, acceptance.mean(1), rtol=1e-14)
    assert np.allclose(variables.tau, 7 * 6001 / variables.ess_mean, rtol=1e-3)
    assert np.allclose(variables.exact_mean, [0.7, 0.6] * 4)
    assert np.allclose(variables.exact_sd ** 2, [5.74, 3.9] * 4)


def test_the_file_holds_the_same_tables(run):
    stored = arrays(run, ["curve", "summary"])
    for group, frame in ("curve", table("curve", run)), ("summary", table("variables", run)):
        for column in frame.columns.drop(["step_size", "variable", "note"], errors="ignore"):
            assert stored[f"{group}/{column}"].ravel().tolist() == frame[column].tolist(), column


def test_covariance(run):
    x = arrays(run)["posterior/x"].reshape(len(STEPS), -1, 2)
    found = table("covariance", run)
    assert found.variable_2.tolist() == ["x[1]", "x[2]"] * 8
    assert np.allclose(found.covariance, np.ravel([np.cov(y.T) for y in x]), rtol=1e-12)
    assert np.allclose(found.correlation, np.ravel([np.corrcoef(y.T) for y in x]), rtol=1e-12)
    assert np.allclose(found.exact_covariance, [5.74, 3.76, 3.76, 3.9] * 4)


def test_covariance_of_many_variables_far_from_zero():
    x = np.random.default_rng(1).standard_normal((150, 3, 101)).cumsum(0) + 1e6
    found = table("covariance", save({f"v{i}": values for i, values in enumerate(x)}))
    assert np.allclose(found.covariance, np.cov(x.reshape(150, -1)).ravel(), rtol=0, atol=1e-8)


def test_chains(run):
    stored = arrays(run, ["sample_stats", "chain_stats"])
    found = table("chains", run).sort_values(["step_size", "chain"])
    assert np.allclose(found.mean_lp, stored["sample_stats/lp"].mean(2).ravel(), rtol=1e-12)
    assert found.acceptance.tolist() == stored["chain_stats/acceptance"].ravel().tolist()
    starts = [json.loads(start) for start in found.start]
    assert starts == stored["chain_stats/start"].reshape(-1, 2).tolist()


def test_the_bad_chains_among_2000_come_first():
    a, b = normal(2000, 30), 1e6 * normal(2000, 30, 2)
    a[1499] += 4
    b[76] *= 3
    found = table("chains", save({"a": a, "b": b}))
    assert found.chain[:2].tolist() == [1500, 77] and found.variable[:2].tolist() == ["a", "b"]
    assert found.deviation.is_monotonic_decreasing and len(found) == 2000


def test_probs(run):
    x = arrays(run)["posterior/x"][1].reshape(-1, 2)
    flags = "--step-size", 2.5, "--probs", "0.975,0.025,0.05"
    found = table("variables", run, *flags)
    for name, probability in {"q2.5": 0.025, "q5": 0.05, "q97.5": 0.975}.items():
        assert np.allclose(found[name], np.quantile(x, probability, axis=0), rtol=1e-14)
    assert "q5.1" not in found and "q97.5" in mcsweep("reduce", run, *flags).stdout


def test_selections_equal_the_same_draws_given_alone(run):
    x = arrays(run)["posterior/x"][2, :, 1000::7, 1]
    flags = "--step-size", 4, "--variables", "x[2]", "--discard", 1000, "--thin", 7
    chosen, alone = table("variables", run, *flags), table("variables", save({"y": x}))
    assert chosen.variable.tolist() == ["x[2]"] and chosen.exact_mean.item() == pytest.approx(0.6)
    assert chosen[VARIABLES[2:-1]].equals(alone[VARIABLES[2:-1]])
    curve = table("curve", run, "--discard", 1001)
    assert np.allclose(curve.ess_per_eval, curve.ess_min / (7 * 5000 * 3), rtol=1e-14)


def test_best(run):
    curve = table("curve", run)
    best = curve[curve.recommended == 1].reset_index(drop=True)
    assert table("curve", run, "--step-size", "best").to_dict() == best.to_dict()
    assert set(table("chains", run, "--step-size", "best").step_size) == set(best.step_size)


def test_selecting_a_step_size_does_not_make_it_the_recommended_one(run):
    found = table("curve", run, "--step-size", 12)
    assert found.converged.item() == 1 and found.recommended.item() == 0
    assert table("curve", run, "--step-size", 4).recommended.item() == 1
    assert "ecommended step size: 12" not in mcsweep("reduce", run, "--step-size", 12).stdout


@pytest.mark.parametrize("flags, message", [
    (["--step-size", 3], "no step size 3"),
    (["--superchains", 2], "7 chains cannot form 2"),
    (["--variables", "y"], "y"),
    (["--discard", 6001], "discard"),
])
def test_impossible_selections_are_refused(run, flags, message):
    result = mcsweep("reduce", run, *flags, status=2)
    assert message in result.stderr and result.stdout == ""


def test_superchains_of_a_run_give_nested_rhat():
    sweep("4", "--chains", 64, "--superchains", 4, "--draws", 50)
    x = arrays("run.h5")["posterior/x"].reshape(4, 16, 50, 2)
    within = x.mean(2).var(1, ddof=1) + x.var(2, ddof=1).mean(1)
    expected = np.sqrt(1 + x.mean((1, 2)).var(0, ddof=1) / within.mean(0))
    assert np.allclose(table("variables", "run.h5").rhat_nested, expected, rtol=1e-12)
    assert table("curve", "run.h5").rhat_nested_max.item() == pytest.approx(expected.max())


def test_runs_that_differ_are_separate_curves(run):
    sweep("1,2.4", "--model", "normal", "--chains", 4, output="other.h5")
    for name in TABLES:
        both = table(name, run, "other.h5")
        assert both.columns[0] == "run"
        for path in run, "other.h5":
            own = both[both.run == str(path)].drop(columns="run").reset_index(drop=True)
            pd.testing.assert_frame_equal(own, table(name, path), check_dtype=False,
                                          check_exact=True)
    assert mcsweep("reduce", run, "other.h5").stdout.count("Recommended step size") == 2
    assert table("curve", run, "other.h5", "--step-size", 2.4).step_size.tolist() == [2.4]


def test_other_seeds_are_told_apart_in_the_chains_table(run):
    sweep("4", *SHAPE, "--seed", 2 ** 64 - 1, output="more.h5")
    chains = table("chains", run, "more.h5", "--step-size", 4)
    assert len(chains.groupby(["seed", "chain"])) == 14 and chains.seed.max() == 2 ** 64 - 1


def test_step_sizes_without_draws_keep_their_tables(run):
    sweep(",".join(map(str, STEPS)), *SHAPE, "--keep", "best", output="best.h5")
    for name in TABLES:
        assert table(name, "best.h5").equals(table(name, run))
    for flags in ["--variables", "x[2]"], ["--step-size", 0.5]:
        assert table("variables", "best.h5", *flags).equals(table("variables", run, *flags))
    found = table("variables", "best.h5", "--probs", 0.3)
    assert found.q30.count() == 2 and found.note.str.contains("not kept").sum() == 6
    result = mcsweep("reduce", "best.h5", "--discard", 10)
    assert "kept no draws of 3 step sizes" in result.stderr


def test_damaged_records_are_passed_over():
    sweep("1,4", "--chains", 4, "--draws", 500, "--keep", "best")
    with h5py.File("run.h5", "r+") as file:
        file["records/words"][1] = 2 ** 62
    result = mcsweep("reduce", "run.h5")
    assert "damaged" in result.stderr and "x[2]" in result.stdout


@pytest.mark.slow
def test_no_damage_to_records_crashes():
    sweep("1,4,6", "--chains", 4, "--draws", 3000, "--thin", 5, "--keep", "best")
    random = np.random.default_rng(1)
    odd = np.array([0, -1, 1e-320, 1e308, -1e308, np.inf, -np.inf, np.nan]).view(np.uint64)
    sound = arrays("run.h5", ["records"])["records/words"]
    for trial in range(40):
        words = sound.copy()
        places = random.integers(0, [12, 130, 130, len(words)][trial % 4], 1 + trial // 2)
        words[places] = random.choice([*odd, *np.uint64([1, 3, 2 ** 63])], len(places))
        with h5py.File("run.h5", "r+") as file:
            file["records/words"][...] = words
        flags = [[], ["--variables", "x[2]"], ["--table", "chains"]][trial % 3]
        assert mcsweep("reduce", "run.h5", *flags).stdout


@pytest.mark.parametrize("name", TABLES)
def test_formats_agree(run, name):
    expected = table(name, run)
    text = mcsweep("reduce", run, "--table", name, "--format", "json").stdout
    found = pd.DataFrame(json.loads(text))
    numeric = expected.select_dtypes("number").columns.drop("note", errors="ignore")
    assert list(found) == list(expected)
    assert found[numeric].to_dict() == expected[numeric].to_dict()
    assert len(mcsweep("reduce", run, "--table", name).stdout.splitlines()) == 1 + len(expected)


def test_undefined_and_infinite_values():
    x = normal(2, 20)
    path = save({"constant": 0 * x, "stuck": 0 * x + [[1], [2]]})
    rows = list(csv.DictReader(io.StringIO(mcsweep("reduce", path, "--format", "csv").stdout)))
    assert [row["rhat"] for row in rows] == ["NA", "Inf"] and rows[0]["step_size"] == "NA"
    assert rows[0]["note"] == "constant" and "do not move" in rows[1]["note"]
    text = mcsweep("reduce", path, "--table", "variables", "--format", "json").stdout
    rows = json.loads(text, parse_constant=pytest.fail)
    assert [row["rhat"] for row in rows] == [None, np.inf]


def test_names_stay_text():
    formulas = ["=1+2", "+SUM(A1)", "-2+3", "@x"]
    others = ['say "a,b"', "NA", "θ", "\x1b[2Jred", "back\\slash", "%s%n", "a\u202eb", "\x9b2J"]
    path = save({name: normal(2, 20, seed) for seed, name in enumerate(formulas + others)})
    text = mcsweep("reduce", path, "--format", "csv").stdout
    names = [row["variable"] for row in csv.DictReader(io.StringIO(text))]
    assert names == ["'" + name for name in formulas] + others
    assert Verdict("reduce", path).variables.variable.tolist() == formulas + others
    for name in ["summary"] + TABLES:
        text = mcsweep("reduce", path, "--table", name).stdout
        assert not set(text) & set("\x1b\x9b\u202e")
    assert "θ" in text and r"\x1b[2Jred" in text


def test_the_overview_has_the_curve_the_verdict_and_exact_values(run):
    text = mcsweep("reduce", run, env={"LC_ALL": "C"}).stdout
    curve, verdict, variables, covariance = text.split("\n\n")[1:]
    bars = [line.count("#") for line in curve.splitlines()[1:]]
    expected = table("curve", run).ess_per_eval
    assert np.allclose(bars, 24 * expected / expected.max(), atol=0.6)
    assert "recommended" in curve.splitlines()[3]
    assert verdict.startswith("Recommended step size: 4")
    assert variables.splitlines()[3].split()[:3] == ["exact", "0.70", "2.40"]
    assert covariance.splitlines()[2].split() == ["exact", "5.74", "3.76"]
    assert text.isascii() and "█" in mcsweep("reduce", run, env={"LC_ALL": "C.UTF-8"}).stdout


def test_the_overview_shows_the_digits_that_the_spread_calls_for():
    x = normal(4, 500)
    x = (x - x.mean()) / x.std(ddof=1)
    text = mcsweep("reduce", save({"far": 1e9 + 0.125 + x / 100, "tiny": 1e-20 * (x + 5)})).stdout
    far, tiny = (line.split() for line in text.splitlines()[-3:-1])
    assert far[:3] == ["far", "1000000000.1250", "0.0100"]
    assert tiny[:3] == ["tiny", "5.00e-20", "1.00e-20"]


def test_the_overview_stays_short_and_shows_the_worst():
    text = mcsweep("run", "--step-size", "0.1:10:1000", "--chains", 2, "--draws", 100,
                   "--warmup", 0).stdout
    assert len(text.splitlines()) < 60 and "<- provisional" in text and "of 1000 step sizes" in text
    variables = {f"v{i}": normal(2, 50, i) for i in range(500)}
    variables["v321"][0] += 5
    text = mcsweep("reduce", save(variables)).stdout
    assert len(text.splitlines()) < 40 and "\nv321 " in text


@pytest.fixture(scope="module")
def wide_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "wide.h5"
    sweep("0.2,0.7", "--model", "normal", "--chains", 5, "--draws", 20001, dim=7, output=path)
    return path


@pytest.mark.parametrize("ranks, flags", [
    (None, ["--threads", 3]),
    (None, ["--threads", 16]),
    (None, ["--memory", "1M", "--threads", 2]),
    (None, ["--simd", simd_variants()[-1]]),
    (3, ["--threads", 2]),
])
def test_the_numbers_are_the_same_on_any_layout(wide_run, ranks, flags):
    for name in "summary", "chains", "covariance":
        arguments = "reduce", wide_run, "--table", name, "--format", "json"
        expected = mcsweep(*arguments, "--threads", 1).stdout
        assert mcsweep(*arguments, *flags, ranks=ranks).stdout == expected


@pytest.mark.unsanitized
def test_memory_is_kept_with_many_variables():
    sweep("0.1", "--model", "normal", "--chains", 4, "--draws", 5000, "--warmup", 0, dim=300)
    limit = 8 + 16 << 20  # with a second thread's stack; the draws take 48 MB
    arguments = "reduce", "run.h5", "--format", "csv", "--threads", 2
    limited = mcsweep(*arguments, "--memory", "8M",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    assert limited.stdout == mcsweep(*arguments).stdout


@pytest.mark.slow
@pytest.mark.parametrize("dim, chains, draws", [(20000, 4, 50), (120, 3, 9001), (120, 1500, 21)])
def test_little_memory_costs_little_time(dim, chains, draws):
    sweep("0.01", "--model", "normal", "--chains", chains, "--draws", draws, "--warmup", 0, dim=dim)
    tables, seconds = [], []
    for memory in "1G", "1M":
        before = sum(os.times()[2:4])
        tables.append(mcsweep("reduce", "run.h5", "--format", "csv", "--threads", 2, "--memory",
                              memory, env={"OMP_WAIT_POLICY": "passive"}).stdout)
        seconds.append(sum(os.times()[2:4]) - before)
    assert tables[0] == tables[1]
    assert seconds[1] < 3 * seconds[0] + 0.1
