"""The chains of GetDist, emcee, CODA and BEAST, and tables of one chain or in long form."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from chain_files import exported, sample, write_netcdf
from reducing import Verdict, normal, save
from support import complaint, mcsweep, shared, table

A, B = normal(2, 40, 1), normal(2, 40, 2)


def assert_reads(*args, names=("a", "b")):
    ours, notes = exported(*args)
    assert list(ours.columns[3:]) == list(names)
    assert np.array_equal(ours.iloc[:, 3:], np.column_stack([A.ravel(), B.ravel()]))
    assert list(ours[".chain"].unique()) == [1, 2]
    return notes


def chain_frame(chain, **first):
    return pd.DataFrame({**first, "a": A[chain], "b": B[chain]})


ONE_CHAIN = {
    "plain": lambda c: chain_frame(c).to_csv(index=False),
    "pandas": lambda c: chain_frame(c).to_csv(),
    "numpy": lambda c: "# " + chain_frame(c).to_csv(index=False, sep=" "),
    "beast": lambda c: "#\n#<input a, b/>\n#\n" + chain_frame(c, state=range(0, 400, 10)).to_csv(
        index=False, sep="\t", lineterminator="\t\n"),
    "mrbayes": lambda c: "[ID: 123]\n" + chain_frame(c, Gen=[1, *range(100, 4000, 100)]).to_csv(
        index=False, sep="\t"),
}


@pytest.mark.parametrize("form", ONE_CHAIN)
def test_a_chain_in_each_file(form):
    for chain in range(2):
        Path(f"{chain}.log").write_text(ONE_CHAIN[form](chain))
    assert assert_reads("0.log", "1.log") == ""


@pytest.mark.parametrize("counter", [[], [range(40)]])
def test_tables_without_a_header(counter):
    for chain in range(2):
        np.savetxt(f"{chain}.txt", np.column_stack([*counter, A[chain], B[chain]]))
    assert "no header" in assert_reads("0.txt", "1.txt", names=["x[1]", "x[2]"])


def test_pystan_interleaves_its_chains():
    frame = pd.DataFrame({"lp__": 0, "stepsize__": [0.7, 0.8] * 40, "a": A.T.flat, "b": B.T.flat})
    frame.rename_axis("draws").to_csv("fit.csv")
    assert_reads("fit.csv", "--variables", "a,b")


@pytest.mark.parametrize("names", [
    ("Chain", "Iteration", "Parameter", "value"), (".chain", ".iteration", ".variable", ".value")])
def test_long_tables(names):
    wide = pd.read_csv(save({"a": A, "b": B}), float_precision="round_trip")
    long = wide.melt(["chain", "draw"]).set_axis(names, axis=1)
    for order in [long, long.sort_values(list(names[1:3]))]:
        order.to_csv("long.csv")
        assert assert_reads("long.csv", "--threads", 2) == ""
    long.drop(100).to_csv("long.csv")
    assert "other chains or draws of b" in complaint("reduce", "long.csv")


def write_coda(index, chains):
    Path(index).write_text("a 1 40\nb\t41\t80\n")
    for chain, path in enumerate(chains):
        np.savetxt(path, np.column_stack([[*range(101, 141)] * 2, [*A[chain], *B[chain]]]),
                   ["%d", "%.17g"])


@pytest.mark.parametrize("index, chains, beside", [
    ("CODAindex.txt", ["CODAchain1.txt", "CODAchain2.txt"], True),
    ("codaIndex.txt", ["coda1.txt", "coda2.txt"], True), ("names", ["one", "two"], False)])
def test_coda(index, chains, beside):
    write_coda(index, chains)
    for files in [[index, *chains], [*chains, index]] + [chains] * beside:
        assert assert_reads(*files) == ""
    assert "CODA index" in complaint("reduce", index)


def test_coda_files_that_disagree():
    write_coda("line.ind", ["line.out"])
    Path("line.ind").write_text("a 1 30\nb 31 80\n")
    assert "other iterations of b" in complaint("reduce", "line.out")
    assert list(exported("line.out", "--variables", "a")[0].a) == list(A[0, :30])
    Path("line.ind").write_text("a 1 40\nb 41 90\n")
    assert "has 80 lines" in complaint("reduce", "line.out")
    Path("line.ind").unlink()
    assert "index file" in complaint("reduce", "line.out")


def getdist_means(files, share):
    chains = [np.loadtxt(file) for file in files]
    rows = np.concatenate([chain[round(len(chain) * share):] for chain in chains])
    return np.average(rows[:, 2:], axis=0, weights=rows[:, 0]), len(rows) / rows[:, 0].sum()


def test_getdist_names_and_a_share_of_the_rows():
    weights = np.random.default_rng(3).integers(1, 9, (2, 40))
    files = ["run_1.txt", "run_7.txt"]
    for chain, file in enumerate(files):
        rows = np.column_stack([weights[chain], A[chain]**2, A[chain], B[chain]])
        np.savetxt(file, rows[:[35, 25][chain]])
    assert "looks like weights" in complaint("reduce", *files)
    Path("run.paramnames").write_text("a\t\\alpha # comment\r\nb*  \\beta\r\n")
    Path("run.ranges").write_text("a N N\n")
    ours = table("variables", *files, "run.paramnames", "run.ranges", "--discard", "10%")
    assert list(ours.variable) == ["a", "b"]
    assert list(ours["mean"]) == pytest.approx(getdist_means(files, 0.1)[0])
    assert sorted(table("chains", *files).chain) == [1, 7]
    assert "write 30%" in complaint("reduce", *files, "--discard", 0.3)
    Path("run.paramnames").write_text("a\n")
    assert "has 4 columns" in complaint("reduce", *files)


def test_cobaya_tells_what_is_derived():
    np.savetxt("run.1.txt", np.column_stack([np.ones(40), A[0], A[0], B[0], A[1]]),
               header="weight minuslogpost a b chi2")
    Path("run.updated.yaml").write_text(
        "params:\n  a:\n    prior: {min: -.inf, max: 9}\n  b:\n    derived: 'lambda a: a'\n")
    mcsweep("extract", *Path().glob("run.*"), "-o", "copy.txt")
    assert Path("copy.paramnames").read_text().split()[::2] == ["a", "b*", "chi2*"]


def test_a_cobaya_chain_is_refused_until_it_is_cooled():
    def save(temperature, parts):
        prior, chi2 = np.full(40, 2.3), A[0] ** 2
        rows = np.column_stack([np.ones(40), (prior + chi2 / 2) / temperature, A[0], prior, chi2])
        np.savetxt("run.1.txt", rows, fmt="%.8g", header=f"weight minuslogpost a {parts}")

    for temperature in 0.5, 3:
        save(temperature, "minuslogprior chi2")
        assert f"at temperature {temperature}," in complaint("reduce", "run.1.txt")
    Path("run.updated.yaml").write_text("sampler:\n  mcmc:\n    temperature: 3\n")
    save(3, "b c")
    assert "at temperature 3," in complaint("reduce", "run.1.txt")
    save(1, "minuslogprior chi2")
    assert table("variables", "run.1.txt")["mean"][0] == pytest.approx(A[0].mean())


@pytest.mark.parametrize("tool", ["cobaya", "montepython"])
def test_public_weighted_chains(tool):
    folder = shared("cases", "public-chains", tool)
    means, acceptance = getdist_means(sorted(folder.glob("*.txt")), 0.3)
    verdict = Verdict("reduce", *sorted(folder.iterdir()), "--discard", "30%")
    assert list(verdict.variables["mean"]) == pytest.approx(means, rel=1e-12)
    assert verdict.curve.acceptance.iloc[0] == pytest.approx(acceptance, rel=0.01)


def test_public_coda_and_beast():
    folder = shared("cases", "public-chains")
    values = [np.loadtxt(folder / f"coda/line{chain}.out")[:, 1] for chain in (1, 2)]
    assert list(table("variables", *sorted(folder.glob("coda/*")))["mean"]) == pytest.approx(
        np.reshape(values, (2, 3, 200)).mean((0, 2)))
    log = folder / "beast/beast2_example_output.log"
    theirs = pd.read_csv(log, sep="\t", comment="#").iloc[:, 1:-1].mean()
    ours = table("variables", log).set_index("variable")["mean"]
    assert ours.to_dict() == pytest.approx(theirs.to_dict())


def test_one_short_chain_lacks_an_ess_only_for_being_short():
    verdict = Verdict("reduce", save({"x": normal(1, 10)}))
    assert "ESS of x is undefined (too short: ESS and MCSE need 12 draws in each chain)." in (
        verdict.text)


def write_emcee(x, planned, name="mcmc"):
    """Of x[step, walker, parameter], in a run that was stopped early."""
    with h5py.File("emcee.h5", "w") as file:
        group = file.create_group(name)
        group.attrs.update(nwalkers=x.shape[1], ndim=x.shape[2], iteration=len(x))
        group["accepted"] = np.full(x.shape[1], len(x) / 4)
        for key, values in {"chain": x, "log_prob": -(x**2).sum(2)}.items():
            group.create_dataset(key, (planned, *values.shape[1:]), float, chunks=True)
            group[key][:len(x)] = values
    return "emcee.h5"


def test_emcee_is_read_up_to_its_iteration():
    x = normal(3000, 24).reshape(3000, 6, 4)
    path = write_emcee(x, 100_000, "second try")
    ours, _ = exported(path, "--memory", "1M", "--discard", "25%")
    assert np.array_equal(ours.iloc[:, 3:7], x[750:].swapaxes(0, 1).reshape(-1, 4))
    assert np.array_equal(ours.lp__, -(x[750:]**2).sum(2).T.ravel())
    assert np.array_equal(exported(path, "--variables", "x[3]")[0]["x[3]"], x[..., 2].T.ravel())
    verdict = Verdict("reduce", path)
    assert verdict.converged and verdict.curve.acceptance.iloc[0] == 0.25


def test_many_walkers_do_not_make_up_for_a_short_ensemble():
    path = write_emcee(normal(40, 400).reshape(40, 400, 1), 40)
    mcsweep("extract", path, "-o", "copy.h5")
    for file in [path, "copy.h5"]:
        verdict = Verdict("reduce", file, "--superchains", 4)
        assert not verdict.converged and "autocorrelation times" in verdict.lines[1]


@pytest.mark.parametrize("dates, label", [
    (["2020-01-31", "1969-12-30"], "x[1969-12-30]"),
    (["2020-01-31", "2020-02-29T06:30"], "x[2020-02-29T06:30:00]")])
def test_dates_are_labels(dates, label):
    xr.Dataset({"x": (["chain", "draw", "t"], np.dstack([A, B]))},
               {"t": np.array(dates, "datetime64[ns]")}).to_netcdf("x.nc")
    assert table("variables", "x.nc").variable[1] == label


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i4", "i8", "u4"])
def test_netcdf_fill_values_and_a_variable_named_as_a_dimension(dtype):
    values = (abs(A) * 1000).astype(dtype)
    with netCDF4.Dataset("x.nc", "w") as file:
        for name, size in {"chain": 2, "draw": 50, "k": 1}.items():
            file.createDimension(name, size)
        file.createVariable("k", dtype, ["chain", "draw", "k"])[:, :40, 0] = values
    assert list(exported("x.nc")[0]["k[0]"]) == list(values.flat)


def test_a_user_block():
    contents = write_netcdf("x.nc", A, ["chain", "draw"]).read_bytes()
    Path("x.nc").write_bytes(b"a title".ljust(1024, b"\0") + contents)
    assert list(exported("x.nc")[0].x) == list(A.flat)


def test_extract_for_getdist():
    Path("model.py").write_text("parameters = {'x': {'lower': 0}}\n"
                                "def log_prob(theta): return -theta[0]\n")
    sample("run.h5", "--model", "model.py", step_size="0.01,2", draws=300)
    mcsweep("extract", "run.h5", "-o", "root.txt")
    files = sorted(Path().glob("root_*"))
    rows = np.concatenate([np.loadtxt(file) for file in files])
    draws, _ = exported("run.h5", "--step-size", 2)
    assert len(files) == 3 and np.diff(rows[:, 2]).all()
    assert np.array_equal(np.repeat(rows[:, 1:] * [-1, 1], rows[:, 0].astype(int), axis=0),
                          draws[["lp__", "x"]])
    assert Path("root.ranges").read_text() == "x 0 N\n"
    assert exported(*files)[0].x.equals(draws.x)


def test_extract_tells_getdist_of_an_angle():
    Path("model.py").write_text(
        "parameters = {'x': {'lower': 0, 'upper': 6, 'periodic': True}}\n"
        "def log_prob(theta): return 0.0\n")
    sample("run.h5", "--model", "model.py", step_size="1", draws=20)
    mcsweep("extract", "run.h5", "-o", "root.txt")
    assert Path("root.ranges").read_text() == "x 0 6 periodic\n"


def test_extract_for_getdist_leaves_no_older_chain_and_loses_none():
    save({"a b*": A, "c": B})
    Path("root_9.txt").write_text("1 0 0 0\n")
    assert "--force" in complaint("extract", "draws.csv", "-o", "root.txt")
    mcsweep("extract", "draws.csv", "-o", "root.txt", "--force")
    files = sorted(Path().glob("root*"))
    assert [file.name for file in files] == [
        "root.paramnames", "root.ranges", "root_1.txt", "root_2.txt"]
    assert list(table("variables", *files).variable) == ["a_b_", "c"]
    assert "one of the inputs" in complaint("extract", *files, "-o", "root.txt", "--force")
