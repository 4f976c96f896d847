"""--memory is kept, or the command is refused at its start with a budget that will do."""

import re
import sys
from pathlib import Path

import h5py
import pytest

from running import files
from support import ROOT, arrays, call, command, complaint, mcsweep

NORMAL = "--model normal --draws 10 "
PYTHON = """
parameters = {}
vectorized = True
def log_prob(theta): return -0.5 * (theta * theta).sum(1)
"""
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss)
"""


def peak_megabytes(*args, status=0, ranks=None):
    """Through a small interpreter, since a child of this one would inherit its peak."""
    printed = call(sys.executable, "-S", "-c", MEASURE, *command(*args, ranks=ranks),
                   env={"OMP_WAIT_POLICY": "passive"})
    ended, kilobytes = map(int, printed.split()[-2:])
    assert ended == status
    return kilobytes / 1024


def advised_megabytes(*args, budget="32M"):
    before = files()
    message = complaint(*args, "--memory", budget)
    assert files() == before
    return int(re.search(r"needs .* of memory .* give --memory (\d+)M", message)[1])


def assert_advice_holds(*args, budget="32M"):
    advised = advised_megabytes(*args, budget=budget)
    assert advised / 2.5 < peak_megabytes(*args, "--memory", f"{advised}M") <= advised


def slow(flags):
    return pytest.param(flags, marks=pytest.mark.slow)


@pytest.mark.parametrize("flags, budget", [
    ("--set dim=1e6 --step-size 1 --chains 4", "256M"),
    ("--step-size 0.1:10:100000 --chains 4", "32M"),
    ("--set dim=1000 --sampler adaptive --chains 4", "32M")])
def test_a_run_that_cannot_fit_is_refused_at_once(flags, budget):
    for verb in "run", "check":
        advised = advised_megabytes(verb, *(NORMAL + flags).split(), budget=budget)
        assert advised > int(budget[:-1])


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [
    NORMAL + "--set dim=15000 --step-size 1 --chains 4 --warmup 0",
    NORMAL + "--step-size 0.1:10:5000 --chains 4 --warmup 0",
    NORMAL + "--step-size 1 --chains 50000 --warmup 0",
    NORMAL + "--set dim=300 --sampler adaptive --chains 4 --warmup 0",
    slow(NORMAL + "--set dim=100 --step-size 1 --chains 10000 --warmup 0"),
    slow(NORMAL + "--keep best --chains 10000 --warmup 0"),
    slow(NORMAL + "--set dim=1000 --step-size 1 --chains 4 --warmup 0 --table curve"),
    slow(NORMAL + "--set dim=300 --sampler hmc --metric dense --chains 8 --warmup 30"),
    slow(NORMAL + "--set dim=2000 --sampler nuts --metric low_rank --chains 8 --warmup 100"),
    slow(NORMAL + "--set dim=5000 --sampler nuts --chains 8 --warmup 30"),
    slow(NORMAL + "--set dim=120 --sampler jump --chains 8 --warmup 30"),
    slow(NORMAL + "--set dim=2000 --sampler tempering --chains 8 --warmup 30"),
    slow(NORMAL + "--set dim=70 --pilot auto --step-size 1 --chains 8"),
    slow("--model integers.py --draws 10 --step-size 1:3:20 --chains 4 --warmup 0"),
    slow("--model scalars.py --draws 10 --step-size 1 --chains 8 --warmup 0"),
    slow("--model predictive.c --data rows.csv --draws 10 --step-size 1 --chains 8 --warmup 0"),
])
def test_the_advised_budget_is_kept(flags):
    Path("scalars.py").write_text(PYTHON.format('[f"p{i}" for i in range(2000)]'))
    Path("integers.py").write_text(
        PYTHON.format({"k": {"size": 600, "integer": True, "lower": 0, "upper": 60}}))
    Path("rows.csv").write_text("x,y\n" + "1,2\n3,5\n" * 10000)
    Path("predictive.c").symlink_to(ROOT / "configs/models/predictive.c")
    if "predictive" in flags:
        mcsweep("compile", "predictive.c", "-o", "predictive.so")
    assert_advice_holds("run", *flags.replace(".c ", ".so ").split(), "--threads", 1)


@pytest.mark.unsanitized
@pytest.mark.parametrize("threads", [1, 16])
def test_buffers_shrink_to_the_budget(threads):
    run = "run --model normal --set dim=20 --step-size 1 --chains 128 --warmup 0 --draws 2000"
    assert peak_megabytes(*run.split(), "--threads", threads, "--memory", "40M") <= 40


@pytest.mark.slow
@pytest.mark.unsanitized
def test_many_waves_take_no_more_than_their_results():
    run = ["run", "--model", "normal", "--step-size", "0.1:10:500", "--chains", 2, "--draws", 1000,
           "--warmup", 0, "--keep", "best", "--threads", 1]
    least = re.search(r"needs (\S+) MB of disk", complaint(*run, "--max-disk", "1M"))[1]
    run += ["--max-disk", round(float(least) * 1.003e6)]
    assert "in waves of 1 " in mcsweep("check", *run[1:]).stdout
    assert peak_megabytes(*run, "--memory", "32M") <= 32


@pytest.mark.slow
@pytest.mark.unsanitized
def test_each_doubling_lets_go_of_the_last_result():
    run = ["run", *NORMAL.split(), "--set", "dim=12000", "--step-size", 1, "--chains", 2,
           "--warmup", 0, "--until-ess", 1e6, "--max-draws", 80, "--threads", 1]
    advised = advised_megabytes(*run)
    assert peak_megabytes(*run, "--memory", f"{advised}M", status=3) <= advised
    assert arrays("normal.h5")["posterior/x"].shape[2] == 80


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", ["--set dim=220000 --step-size 1 --chains 2",
                                   "--step-size 0.1:10:20000 --chains 4",
                                   "--step-size 1 --chains 140000",
                                   "--step-size 0.1:10:40 --chains 6000 --keep best"])
def test_reduce_keeps_to_its_budget_too(flags):
    mcsweep("run", *(NORMAL + flags).split(), "--warmup", 0)
    assert_advice_holds("reduce", "normal.h5", "--threads", 1)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_each_rank_keeps_to_the_budget():
    run = ["run", *NORMAL.split(), "--step-size", 1, "--chains", 80000, "--warmup", 0,
           "--threads", 1]
    refusal = mcsweep(*run, "--memory", "32M", ranks=2, status=2).stderr
    advised = int(re.search(r"give --memory (\d+)M", refusal)[1])
    assert peak_megabytes(*run, "--memory", f"{advised}M", ranks=2) <= advised


@pytest.mark.slow
def test_a_small_budget_refuses_no_small_reduction():
    mcsweep("run", *NORMAL.split(), "--set", "dim=1e5", "--step-size", 0.01, "--chains", 4,
            "--warmup", 0)
    mcsweep("reduce", "normal.h5", "--memory", "32M", "--threads", 64,
            env={"OMP_WAIT_POLICY": "passive"})


@pytest.mark.slow
@pytest.mark.unsanitized
def test_an_earlier_run_is_read_within_the_budget():
    model = ["run", "--model", "normal", "--set", "dim=70", "--step-size", 0.3, "--threads", 1]
    mcsweep(*model, "--draws", 1000, "-o", "earlier.h5")
    assert_advice_holds(*model, "--draws", 10, "--pilot", "earlier.h5")


@pytest.mark.parametrize("flags", ["--step-size 0.1:10:30000 --chains 1",
                                   slow("--set dim=100000 --step-size auto --chains 1")])
def test_groups_larger_than_the_cache_of_hdf5_are_stored(flags):
    run = ["run", *(NORMAL + flags).split(), "--warmup", 0]
    mcsweep(*run)
    with h5py.File("normal.h5") as file:
        assert file["summary/mean"].size == file["posterior/x"].size // 10
        assert "mean" in file["exact"] and "ess_min" in file["curve"]
    assert "already finished" in mcsweep(*run).stderr
