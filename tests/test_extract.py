"""Joining runs, reading unfinished ones, and `mcsweep extract`."""

import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from chain_files import exported, sample
from support import arrays, assert_same_draws, complaint, mcsweep, table


def assert_same_tables(first, second):
    for name in ["variables", "curve"]:
        pd.testing.assert_frame_equal(table(name, *first), table(name, *second), check_exact=True)


def test_other_step_sizes_lengthen_the_curve():
    parts = [sample("b.h5", step_size="2,4"), sample("a.h5", step_size="1,2")]
    whole = sample("whole.h5", step_size="1,2,4")
    assert_same_tables(parts, [whole])
    assert "3 of the chains were given twice" in mcsweep("extract", *parts, "-o", "j.h5").stderr
    assert_same_draws("j.h5", whole)
    assert_same_tables(["j.h5"], [whole])


def test_other_seeds_add_chains_also_after_extraction():
    parts = [sample("b.h5", "--seed", 2**64 - 1), sample("a.h5", "--seed", 0)]
    mcsweep("extract", *parts, "-o", "joined.h5")
    expected = np.concatenate([arrays(name)["posterior/x"] for name in ["a.h5", "b.h5"]], axis=1)
    assert np.array_equal(arrays("joined.h5")["posterior/x"], expected)
    assert_same_tables(["joined.h5", "b.h5"], parts)


def test_a_chain_given_twice_counts_at_its_longest():
    longer = sample("long.h5", draws=90)
    assert_same_tables([sample("short.h5", chains=2), longer], [longer])


def test_uneven_step_sizes_are_padded_with_nan():
    parts = [sample("a.h5", step_size=1), sample("b.h5", step_size=2, chains=2, draws=80)]
    mcsweep("extract", *parts, "-o", "joined.h5")
    x = arrays("joined.h5")["posterior/x"]
    assert np.isfinite(x).all(-1).sum(-1).tolist() == [[60, 60, 60], [80, 80, 0]]
    assert mcsweep("reduce", "joined.h5").stderr == ""
    assert_same_tables(["joined.h5"], parts)


@pytest.mark.parametrize("flags, cause", [
    (("--model", "normal", "--set", "dim=2"), "model"), (("--set", "weights=[0.5,0.5]"), "data"),
    (("--sampler", "gibbs"), "sampler"), (("--thin", 2), "thinning"),
    (("--proposal-scale", "1,2"), "sampler settings"),
])
def test_runs_that_differ_are_never_pooled(flags, cause):
    runs = [sample("a.h5"), sample("b.h5", "--seed", 2, *flags)]
    assert list(table("curve", *runs).run) == ["a.h5", "a.h5", "b.h5", "b.h5"]
    assert f"differ in {cause}\n" in mcsweep("extract", *runs, "-o", "x.h5", status=2).stderr


@pytest.mark.parametrize("flags", [("--thin", 2), ("--discard", 1), ("--variables", "x[1]")])
def test_a_cut_down_run_is_not_pooled_with_a_whole_one(flags):
    mcsweep("extract", sample("a.h5"), *flags, "-o", "cut.h5")
    assert table("curve", "cut.h5", sample("b.h5", "--seed", 2)).run.nunique() == 2


def test_superchains_are_joined_and_extracted_whole():
    parts = [sample(f"{seed}.h5", "--seed", seed, "--superchains", 2, chains=4) for seed in (1, 2)]
    mcsweep("extract", *parts, "-o", "joined.h5")
    assert_same_tables(["joined.h5"], parts)
    assert_same_tables(parts, [*parts, "--superchains", 4])


@pytest.mark.parametrize("ranks", [None, 2])
def test_only_counted_draws_are_read(ranks):
    x = arrays(sample("run.h5", step_size="1,2,3"))["posterior/x"]
    with h5py.File("run.h5", "r+") as file:
        file["chain_stats/draws_done"][...] = [[40, 30, 50], [0, 0, 0], [20, 0, 20]]
    os.rename("run.h5", "run.h5.partial")
    ours, notes = exported("run.h5", ranks=ranks)
    assert list(ours["x[1]"]) == [*x[0, :, :30, 0].flat, *x[2, ::2, :20, 0].flat]
    assert notes.count("run.h5.partial is unfinished") == 1
    assert "unfinished run" in complaint("extract", "run.h5", "-o", "run.h5")


def test_selection_equals_that_of_reduce():
    sample("run.h5", "--model", "funnel", "--save-warmup", draws=300)
    before = Path("run.h5").read_bytes(), Path("run.h5").stat().st_mtime_ns
    flags = ["--step-size", 3, "--variables", "v,x[4]", "--discard", 20, "--thin", 3]
    mcsweep("extract", "run.h5", *flags, "-o", "cut.nc")
    cut = xr.load_dataset("cut.nc", group="posterior")
    assert list(cut) == ["v", "x[4]"] and cut.v.dims == ("chain", "draw")
    assert np.array_equal(cut["x[4]"], arrays("run.h5")["posterior/x"][1, :, 20::3, 3])
    assert_same_tables(["cut.nc"], ["run.h5", *flags])
    pd.testing.assert_frame_equal(table("chains", "cut.nc"), table("chains", "run.h5", *flags))
    mcsweep("extract", "run.h5", "-o", "all.h5")
    assert_same_draws("all.h5", "run.h5")
    assert before == (Path("run.h5").read_bytes(), Path("run.h5").stat().st_mtime_ns)


def test_the_best_step_size_is_that_of_all_draws():
    sample("run.h5", "--model", "normal", step_size="0.3,2.4,20", chains=4, draws=4000)
    mcsweep("extract", "run.h5", "--step-size", "best", "--thin", 200, "-o", "best.h5")
    assert list(table("curve", "best.h5").step_size) == [2.4]


def test_csv_reads_back():
    ours, _ = exported(sample("run.h5"), "--threads", 3)
    assert list(ours) == ["step_size", ".chain", ".iteration", ".draw", "x[1]", "x[2]", "lp__",
                          "accepted__"]
    assert list(ours[".chain"].unique()) == [1, 2, 3, 4, 5, 6]
    assert list(ours[".draw"]) == list(range(1, 361))
    assert np.array_equal(ours[["x[1]", "x[2]"]], arrays("run.h5")["posterior/x"].reshape(-1, 2))
    read_back = table("variables", "exported.csv")
    assert read_back.equals(table("variables", "run.h5")[read_back.columns])


def test_awkward_names_survive():
    names = ["=cmd()", "a/b", 'say "x", y', "chain", "."]
    pd.DataFrame([[1, 1, *range(5)]], columns=[".chain", ".iteration", *names]).to_csv("t.csv")
    mcsweep("extract", "t.csv", "-o", "t.h5")
    assert len(xr.load_dataset("t.h5", group="posterior")) == len(names)
    assert list(exported("t.h5")[0].columns[3:]) == ["'=cmd()", *names[1:]]


def test_a_run_that_xarray_saved_again_is_read_as_it_now_is():
    posterior = xr.load_dataset(sample("run.h5"), group="posterior")
    xr.load_dataset("run.h5").to_netcdf("cut.nc")
    cut = posterior.sel(step_size=3).isel(draw=slice(10, None))
    cut.to_netcdf("cut.nc", "a", group="posterior")
    assert list(table("variables", "cut.nc").rhat) == list(
        table("variables", "run.h5", "--step-size", 3, "--discard", 10).rhat)


def test_nothing_is_lost_to_an_output():
    sample("a.h5")
    precious = sample("b.h5", "--seed", 2).read_bytes()
    for flags, cause in [
        ((), "-o OUT"), (("-o", "x.dat"), ".csv"), (("-o", "./a.h5", "--force"), "inputs"),
        (("-o", "b.h5"), "--force"), (("-o", "no/x.csv"), "No such"),
        (("-o", "no/x.h5"), "No such"),
        (("-o", "x.h5", "--step-size", 2), "step size 2"),
        (("-o", "x.h5", "--variables", "x,y"), "no variable y"),
        (("-o", "x.h5", "--discard", 60), "at most 60"),
    ]:
        assert cause in complaint("extract", "a.h5", *flags)
    assert sorted(os.listdir()) == ["a.h5", "b.h5"] and Path("b.h5").read_bytes() == precious
    mcsweep("extract", "a.h5", "-o", "b.h5", "--force")
    assert_same_draws("a.h5", "b.h5")


def test_only_an_extract_of_the_same_runs_is_replaced_unasked():
    parts = [sample(f"{seed}.h5", "--seed", seed) for seed in (1, 2, 3)]
    for inputs in parts[:2], parts[:2], parts:
        mcsweep("extract", *inputs, "-o", "joined.h5")
    assert "--force" in complaint("extract", *parts[1:], "-o", "joined.h5")
    sample(parts[0], "--seed", 4, "--force")
    assert "--force" in complaint("extract", *parts, "-o", "joined.h5")
    Path("mine.csv").write_text(".chain,.iteration,.draw,mu\n1,1,1,0.5\n")
    assert "--force" in complaint("extract", parts[0], "-o", "mine.csv")


def test_a_missing_shard_is_named():
    parts = [sample(f"{part}.h5", "--shard", f"{part}/3", step_size="1,2,3") for part in (1, 2, 3)]
    assert "shard 2/3 is not" in mcsweep("reduce", parts[0], parts[2]).stderr
    assert mcsweep("reduce", *parts).stderr == ""
