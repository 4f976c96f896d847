"""The file as other programs see it, its description, and the loaders in tools/."""

import io
import re
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from chain_files import exported, kept, sample
from support import ROOT, arrays, complaint, mcsweep, need, python_with_arviz, table

STATISTICS = ["rhat", "ess_bulk", "ess_tail"]
MATRIX_HEADER = ".chain,.iteration,s," + ",".join(f'"m[{i},{j}]"' for i in "12" for j in "123")


def members(path):
    with h5py.File(path) as file:
        return list(file.attrs), {
            (group, name): (list(data.attrs), [[scale.name for scale in axis.values()]
                                               for axis in data.dims])
            for group in file for name, data in file[group].items() if "CLASS" not in data.attrs}


def test_every_dataset_has_named_dimensions():
    _, datasets = members(sample("run.h5", "--save-warmup"))
    for (group, name), (_, scales) in datasets.items():
        assert all(len(attached) == 1 for attached in scales)
        with xr.open_dataset("run.h5", group=group) as opened:
            assert [[f"/{group}/{axis}"] for axis in opened[name].dims] == scales
    assert xr.load_dataset("run.h5", group="sample_stats").accepted.dtype == bool
    x = xr.load_dataset("run.h5", group="posterior").x
    assert np.array_equal(x.sel(step_size=3, x_dim_0=2), arrays("run.h5")["posterior/x"][1, ..., 1])
    dump = subprocess.run([need("ncdump"), "run.h5"], capture_output=True, text=True, check=True)
    assert "double x(step_size, chain, draw, x_dim_0)" in dump.stdout and "phony" not in dump.stdout


def test_a_compressed_copy_reads_the_same():
    deflate = ["-F", "/posterior/x,1,1"]
    subprocess.run([need("nccopy"), *deflate, sample("run.h5"), "copy.nc"], check=True)
    for name in ["curve", "variables", "chains"]:
        assert table(name, "copy.nc").equals(table(name, "run.h5"))


def documented_datasets(manual):
    """By group: the names in the first column of its section's table, or in its own row."""
    for group in "sample_stats", "chain_stats", "exact":
        section = re.search(rf"(?ms)^### `/{group}`.*?^#", manual)[0]
        for cell in re.findall(r"(?m)^\| (`.*?) \|", section):
            yield from ((group, name) for name in re.findall(r"`(\w+)`", cell))
    for group, cell in re.findall(r"(?m)^\| `/(summary|curve)` \|.*\|(.*)\|$", manual):
        yield from ((group, name) for name in re.findall(r"`(\w+)`", cell))


def test_the_manual_names_every_dataset_and_no_other():
    manual = (ROOT / "docs/file-format.md").read_text()
    settings = re.findall(r"--([a-z-]+)", mcsweep("run", "--help").stdout)
    known = {*re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))), "DIMENSION_LIST",
             "x", "a", "b", "frequency", "k", "power", "sigma",
             *(flag.replace("-", "_") for flag in settings)}
    samplers = complaint("run", "--sampler", "?").split("one of ")[1].strip().split(", ")
    files = [sample(f"{name}.h5", "--sampler", name, "--superchains", 2, step_size="auto", chains=4)
             for name in samplers]
    assert len(files) >= 9
    mcsweep("extract", sample("run.h5", "--save-warmup"), "--step-size", 1, "-o", "one.h5")
    files.append(sample("piloted.h5", "--pilot", "auto"))
    mcsweep("run", ROOT / "configs/sinusoids.yaml", "--warmup", 4, "--draws", 4, "-o", "count.h5")
    found, written = set(), set()
    for path in [*files, "run.h5", "one.h5", "count.h5"]:
        attributes, datasets = members(path)
        found.update(attributes, *datasets, *(own for own, _ in datasets.values()))
        written.update(datasets)
    assert " ".join(sorted(found - known)) == ""
    only_for_stan = {("chain_stats", "rejections"), ("chain_stats", "first_rejection")}
    assert set(documented_datasets(manual)) - written - only_for_stan == set()


def test_format_version_1_is_still_read():
    path = kept("version-1.h5")
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        for name in ["mean", *STATISTICS]:
            assert np.allclose(table("variables", path)[name], file["summary"][name][...].ravel(),
                               rtol=1e-9, equal_nan=True)
        assert np.allclose(table("curve", path).ess_per_eval, file["curve/ess_per_eval"])
        assert list(exported(path)[0].n_leapfrog__) == list(file["sample_stats/n_steps"][...].flat)


def r_with(*packages):
    probe = "; ".join(f"find.package('{name}')" for name in packages)
    if subprocess.run([need("Rscript"), "-e", probe], capture_output=True).returncode:
        pytest.skip(f"R lacks {' or '.join(packages)}")
    return "Rscript"


def assert_agrees(command, *selection):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    theirs = pd.read_csv(io.StringIO(result.stdout), index_col="variable")
    ours = table("variables", *selection).set_index("variable")
    assert np.allclose(theirs.loc[ours.index, STATISTICS], ours[STATISTICS], rtol=1e-9, atol=0)


@pytest.mark.unsanitized
@pytest.mark.parametrize("script, interpreter", [
    ("load_h5py.py", lambda: sys.executable),
    pytest.param("load_arviz.py", lambda: python_with_arviz(b"0"), marks=pytest.mark.slow),
    pytest.param("load_arviz.py", lambda: python_with_arviz(b"1"), marks=pytest.mark.slow),
    pytest.param("load_posterior.R", lambda: r_with("hdf5r", "posterior"), marks=pytest.mark.slow),
], ids=["h5py", "arviz0", "arviz1", "r"])
def test_loaders_reproduce_the_statistics(script, interpreter):
    loader = [interpreter(), ROOT / "tools" / script]
    sample("run.h5", "--model", "normal", step_size="0.5,2.5", chains=4, draws=2000)
    assert_agrees([*loader, "run.h5"], "run.h5", "--step-size", 2.5)
    assert_agrees([*loader, "run.h5", 0.5], "run.h5", "--step-size", 0.5)
    rows = np.c_[np.indices((2, 100)).reshape(2, -1).T, np.random.default_rng(1).random((200, 7))]
    np.savetxt("t.csv", rows, delimiter=",", header=MATRIX_HEADER, comments="")
    mcsweep("extract", "t.csv", "-o", "plain.h5")
    assert_agrees([*loader, "plain.h5"], "t.csv")
    mcsweep("run", ROOT / "configs/predictive.yaml", "--chains", 2, "-o", "more.h5")
    assert_agrees([*loader, "more.h5"], "more.h5")


@pytest.mark.slow
@pytest.mark.unsanitized
def test_r_reads_an_extracted_csv():
    exported(sample("run.h5", draws=500), "--step-size", 3)
    program = """library(posterior)
        draws <- as_draws_df(read.csv('exported.csv', check.names = FALSE))
        write.csv(data.frame(lapply(summarise_draws(draws), as.vector)))"""
    assert_agrees([r_with("posterior"), "-e", program], "run.h5", "--step-size", 3)
