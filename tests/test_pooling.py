"""Which chains count, and with what weight."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from chain_files import exported, sample
from reducing import Verdict, normal, save, save_stan
from support import complaint, mcsweep, table


def netcdf(path, x, **groups):
    xr.Dataset({"x": (["chain", "draw"], x)}, {"chain": range(len(x))}).to_netcdf(
        path, group="posterior")
    for name, variables in groups.items():
        xr.Dataset(variables).to_netcdf(path, "a", group=name)
    return path


def test_identical_chains_count_once_within_and_between_files():
    x = normal(3, 300)
    expected = table("variables", save({"x": x}))
    files = [netcdf("a.nc", x[[0, 0, 1, 0]]), save({"x": x[[1, 2]]}),
             netcdf("b.nc", x[2:, :100])]
    pd.testing.assert_frame_equal(table("variables", *files), expected)
    assert "4 of the chains were given twice" in mcsweep("reduce", *files).stderr


def test_chains_that_are_equal_by_chance_or_in_part_all_count():
    coins = (normal(200, 6) > 0).astype(int)
    assert len(table("chains", save({"x": coins}))) == 200
    x = normal(1, 300)[[0, 0, 0, 0]]
    x[1, -1] = 0
    x[2:] = 1.5
    assert len(table("chains", save({"x": x}))) == 4


def test_one_chain_for_each_job_is_one_run():
    x = normal(4, 600) + [[0], [0], [0], [3]]
    files = [netcdf(f"{i}.nc", x[i:i + 1]) for i in range(4)]
    pd.testing.assert_frame_equal(table("variables", *files), table("variables", save({"x": x})))
    assert table("curve", *files, "--pool=false").converged.tolist() == [1] * 4


def test_observed_data_keep_files_apart():
    x = normal(6, 50)
    files = [netcdf(f"{i}.nc", x[2 * i:2 * i + 2], observed_data={"y": ("n", [1.0, y])})
             for i, y in enumerate([2, 3, 2])]
    assert table("chains", *files).groupby("run").size().to_dict() == {"0.nc": 4, "1.nc": 2}
    assert len(Verdict("reduce", *files, "--pool").curve) == 1


def test_lone_chains_that_differ_only_in_a_name_do_not_pass(tmp_path):
    x = normal(2, 5000)
    files = save_stan({"lp__": -x**2 / 2, "x": x}, "# file = DATA\n")
    for file, name in zip(files, ["one.json", "two.json"]):
        (tmp_path / file).write_text((tmp_path / file).read_text().replace("DATA", name))
    assert "--pool" in mcsweep("reduce", *files, "--require-converged", status=3).stderr
    for flag in ["--pool", "--pool=false"]:
        mcsweep("reduce", *files, flag, "--require-converged")


def test_divergences_count_though_another_file_records_none():
    x = normal(4, 500)
    diverging = {"diverging": (["chain", "draw"], x[2:] > 2)}
    files = [netcdf("a.nc", x[:2]), netcdf("b.nc", x[2:], sample_stats=diverging)]
    curve = table("curve", *files)
    assert curve.divergences[0] == (x[2:] > 2).sum() and not curve.converged[0]


@pytest.mark.parametrize("flags, warmup", [(("--init", "0,0"), 50), ((), 70)])
def test_own_runs_from_other_starts_are_pooled(flags, warmup):
    first = sample("a.h5")
    assert len(table("chains", first, sample("b.h5", "--seed", 2, *flags, warmup=warmup))) == 12
    # With one seed the chains are correlated.
    both = [first, sample("c.h5", *flags, warmup=warmup), "--step-size", 1]
    mcsweep("extract", *both, "-o", "joined.h5")
    exported(*both)
    independent = table("variables", "exported.csv").ess_bulk
    for files in [both, ["joined.h5"]]:
        assert list(table("variables", *files).ess_bulk) == list(independent / 2)


def test_pool_overrides_a_difference_of_samplers():
    files = [sample("a.h5", step_size=1), sample("b.h5", "--sampler", "gibbs", step_size="auto")]
    assert len(table("chains", *files, "--pool")) == 6
    assert "several step sizes" in complaint("reduce", sample("c.h5"), files[1], "--pool")


@pytest.mark.parametrize("filler", [np.nan, 9.969209968386869e36])
def test_chains_that_end_in_no_draws(filler):
    x = normal(4, 700)
    padded = x.copy()
    padded[1, 150:] = padded[3] = filler
    xr.Dataset({"x": (["chain", "draw"], padded)}).to_netcdf(
        "x.nc", encoding={"x": {"_FillValue": None}})
    verdict = Verdict("reduce", "x.nc")
    assert verdict.variables["mean"][0] == pytest.approx(x[:3, :150].mean())
    assert "3 of the 4 chains" in verdict.lines[0]


def test_the_advice_names_a_short_chain():
    draws = pd.read_csv(save({"x": normal(3, 1000)}))
    draws[(draws.chain != 2) | (draws.draw <= 90)].to_csv("draws.csv")
    text = Verdict("reduce", "draws.csv").text
    assert "Chain 2 has only 90 draws" in text and "needs about" not in text


def test_rows_marked_as_warmup_are_left_out():
    x = normal(2, 60)
    draws = pd.read_csv(save({"x": x}), float_precision="round_trip")
    draws["warmup"] = draws.draw <= 20
    draws.loc[~draws.warmup, "draw"] -= 20
    draws.to_csv("draws.csv")
    ours, notes = exported("draws.csv")
    assert list(ours.x) == list(x[:, 20:].flat) and "40 rows" in notes


@pytest.mark.parametrize("telling, variables", [
    ("numerical_error", ["x", "energy"]), ("diverging", ["x"]),
    ("flag", ["x", "energy", "tree_depth", "lp", "flag"])])
def test_plain_columns_are_statistics_only_beside_a_telling_one(telling, variables):
    x = normal(2, 100)
    path = save({"x": x, "energy": x + 1, "tree_depth": 3 + (x > 0), "lp": -x**2, telling: x > 2})
    assert list(table("variables", path).variable) == variables
    if telling != "flag":
        assert table("curve", path).divergences[0] == (x > 2).sum()


def test_whole_weights_are_repeats():
    x = normal(3, 200)
    weight = np.random.default_rng(2).integers(0, 9, x.shape)
    path = save({"weight": weight, "minuslogpost": x**2 / 2, "x": x})
    chains = [np.repeat(*pair)[7::3] for pair in zip(x, weight)]
    flags = ["--discard", 7, "--thin", 3]
    ours = table("variables", path, *flags, "--probs", 0.3).iloc[0]
    everything = np.concatenate(chains)
    assert [ours["mean"], ours.sd, ours["median"], ours.q30] == pytest.approx(
        [everything.mean(), everything.std(ddof=1), *np.quantile(everything, [0.5, 0.3])])
    assert table("covariance", path, *flags).covariance[0] == pytest.approx(ours.sd**2)
    common = np.array([chain[:min(map(len, chains))] for chain in chains])
    theirs = table("variables", save({"x": common}, "plain.csv")).iloc[0]
    assert (ours.rhat, ours.ess_bulk) == (theirs.rhat, theirs.ess_bulk)
    draws, _ = exported(path)
    assert np.array_equal(draws.lp__, -draws.x**2 / 2)


def test_any_other_weight_is_a_variable():
    x = normal(2, 50)
    path = save({"minuslogpost": x, "weight": 70 + x})
    assert list(table("variables", path).variable) == ["minuslogpost", "weight"]


@pytest.mark.parametrize("logarithms", [True, False])
def test_importance_weights_are_resampled(logarithms):
    x = normal(4, 4000)
    w = np.exp(x)
    columns = {".log_weight": x - 5000} if logarithms else {"weight": w, "minuslogpost": x**2}
    verdict = Verdict("reduce", save({**columns, "x": x}))
    ours, kish = verdict.variables.iloc[0], w.sum()**2 / (w**2).sum()
    assert verdict.converged and max(ours.ess_bulk, ours.ess_tail, ours.ess_mean) < kish + 1e-6
    assert abs(ours["mean"] - np.average(x, weights=w)) < ours.mcse_mean


def test_logarithms_are_never_repeats():
    x = normal(2, 500)
    found = table("variables", save({".log_weight": np.full(x.shape, 3), "x": x}))
    pd.testing.assert_frame_equal(found, table("variables", save({"x": x})), rtol=0.2)
    assert found["mean"][0] == pytest.approx(x.mean())


def test_dominant_weights_fail():
    x = normal(4, 1000)
    few = np.zeros(x.shape)
    few[:, 500] = 7
    # The quantiles of a Pareto law with k = 0.8, whose largest are too few to lower Kish's ESS.
    y = normal(4, 10000)
    tail = -0.8 * np.log((np.argsort(np.argsort(normal(1, y.size, 2))) + 1) / y.size)
    for values, logs, cause in [(x, few, "Kish's ESS is"), (y, tail.reshape(y.shape), "Pareto k")]:
        verdict = Verdict("reduce", save({".log_weight": logs, "x": values}))
        assert not verdict.converged and cause in verdict.lines[1]


def test_draws_past_the_common_length_must_agree():
    x, weight = normal(2, 1000), np.ones((2, 1000))
    x[1, -1], weight[1, -1] = 4, 300
    verdict = Verdict("reduce", save({"weight": weight, "minuslogpost": x**2, "x": x}))
    assert not verdict.converged and "move elsewhere in x" in verdict.text


@pytest.mark.parametrize("weight, lp, cause", [
    (np.linspace(0.1, 0.2, 200), np.linspace(90, 1, 200), "nested sampling"),
    (np.append(np.ones(199), -1), 0, "row 200"), (np.append(np.ones(199), np.nan), 0, "row 200"),
    (0, 0, "all weights are zero"), (1e12, 0, "limit is 1000")])
def test_weights_that_are_refused(weight, lp, cause):
    x = normal(1, 200)
    path = save({"weight": weight + 0 * x, "minuslogpost": lp + 0 * x, "x": x})
    assert cause in complaint("reduce", path)


def test_acceptance_comes_from_the_repeats():
    x = normal(2, 300)
    assert table("curve", save({"x": x})).acceptance.isna().all()
    path = save({"x": np.repeat(x, 4, axis=1)})
    assert table("curve", path, "--thin", 5).acceptance[0] == pytest.approx(299 / 1199)
