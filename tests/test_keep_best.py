"""A grid that runs in waves gives the tables of one that keeps every draw."""

import contextlib
import itertools
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from running import files, started
from support import arrays, complaint, mcsweep, table

GRID = ["--step-size", "0.3:20:14", "--chains", 8]
LARGE = [*GRID, "--draws", 5000]
WAVES = ["--keep", "best", "--max-disk", "9M", "-o", "best.h5"]


def assert_same_result(tables=("curve", "variables", "chains", "covariance")):
    for name in tables:
        assert table(name, "best.h5").equals(table(name, "all.h5")), name
    (step,) = np.unique(table("variables", "all.h5", "--step-size", "best").step_size)
    index = list(table("curve", "all.h5").step_size).index(step)
    kept, whole = (arrays(name)["posterior/x"] for name in ("best.h5", "all.h5"))
    assert np.array_equal(kept, whole[[index]])
    assert files() == ["all.h5", "best.h5"]


def status():
    return mcsweep("status", "best.h5").stdout


def bytes_in_use():
    sizes = {}
    for path in Path().glob("best.h5*"):
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def peak_disk_use(*args, ranks=None):
    peak = 0
    with started("run", *args, ranks=ranks) as process:
        while process.poll() is None:
            peak = max(peak, bytes_in_use())
            time.sleep(0.001)
        assert process.returncode == 0, process.stderr.read()
    return peak


@pytest.mark.parametrize("ranks", [pytest.param(None, marks=pytest.mark.slow), 3])
def test_waves_stay_within_max_disk(ranks):
    mcsweep("run", *LARGE, "-o", "all.h5")
    assert Path("all.h5").stat().st_size > 13e6
    assert "in waves of" in mcsweep("check", *LARGE, *WAVES).stdout
    assert 3e6 < peak_disk_use(*LARGE, *WAVES, ranks=ranks) <= 9 * 2**20
    assert_same_result()


@pytest.mark.parametrize("keep", ["all", pytest.param("best", marks=pytest.mark.slow)])
def test_the_pilot_counts_towards_max_disk(keep):
    run = ["--step-size", "1,2,3", "--chains", 8, "--draws", 3000, "--pilot", "auto",
           "--keep", keep, "-o", "best.h5"]
    peak = float(re.search(r"peak disk: (\S+) MB", mcsweep("check", *run).stdout)[1]) * 1e6
    small = complaint("run", *run, "--max-disk", "2500K")
    assert "max_disk" in small and files() == []
    assert 2500 * 1024 < peak_disk_use(*run) <= peak


def test_the_tables_of_many_waves_do_not_pile_up():
    run = ["--model", "normal", "--set", "dim=10", "--step-size", "0.8:3:40", "--chains", 4,
           "--warmup", 300, "--draws", 2000, "--keep", "best", "--max-disk", "5M", "-o", "best.h5"]
    assert "in waves of 1 " in mcsweep("check", *run).stdout
    assert peak_disk_use(*run) <= 5 * 2**20


def test_joined_shards_keep_the_rows_of_every_step_size():
    run = ["run", "--step-size", "0.5:8:6", "--chains", 4, "--draws", 1000]
    mcsweep(*run, "-o", "all.h5")
    for part in (1, 2):
        mcsweep(*run, "--keep", "best", "--shard", f"{part}/2", "-o", f"{part}.h5")
    mcsweep("extract", "1.h5", "2.h5", "-o", "joined.h5")
    for name in ("curve", "variables"):
        assert table(name, "joined.h5").equals(table(name, "all.h5")), name
    assert mcsweep("status", "joined.h5").stdout == "joined.h5: finished\n"


def test_an_unfinished_sweep_shows_the_waves_that_are_done(faults):
    grid = ["run", "--step-size", "0.5:8:5", "--chains", 8, "--draws", 5000, "--threads", 1]
    mcsweep(*grid, "-o", "all.h5")
    whole = table("curve", "all.h5").ess_min
    waves = [*grid, "--keep", "best", "--max-disk", "4M", "-o", "best.h5"]
    for count in itertools.count(20, 20):
        mcsweep(*waves, env=faults(kill_at=count), status=-signal.SIGKILL)
        if Path("best.h5.partial.tables").exists() and "\n1 step" not in status():
            break
    for _ in "during a wave", "between waves":
        assert list(table("curve", "best.h5").ess_min[:2]) == list(whole[:2])
        Path("best.h5.partial").unlink(missing_ok=True)
    overview = mcsweep("reduce", "best.h5").stdout
    assert "unfinished" in overview and "Try next" not in overview
    mcsweep("report", "best.h5")
    mcsweep(*waves)
    assert "5 step sizes are reduced" in status()


def test_a_later_wave_can_overrule_the_best_so_far():
    run = ["run", "--set", "means=[[-10,-10],[10,10]]", "--init", "-10,-10", "--chains", 8,
           "--step-size", "1,1.7,20,25", "--draws", 40000]
    mcsweep(*run, "-o", "all.h5")
    mcsweep(*run, "--keep", "best", "--max-disk", "22M", "-o", "best.h5")
    assert not table("curve", "best.h5").converged[1]
    assert_same_result()


@pytest.mark.unsanitized
@pytest.mark.parametrize("stride", [397, pytest.param(41, marks=pytest.mark.slow)])
def test_waves_survive_kills(stride, faults):
    run = ["run", "--step-size", "1:12:6", "--chains", 2, "--warmup", 100, "--draws", 30000,
           "--threads", 1]
    mcsweep(*run, "-o", "all.h5")
    for count in itertools.count(1, stride):
        Path("best.h5").unlink(missing_ok=True)
        waves = [*run, "--keep", "best", "-o", "best.h5", "--max-disk"]
        result = mcsweep(*waves, "8M", env=faults(kill_at=count), status=None)
        if result.returncode == 0:
            break
        assert result.returncode == -signal.SIGKILL, result.stderr
        mcsweep(*waves, "10M", env=faults())
        assert_same_result(["variables"])
    assert count > 400
