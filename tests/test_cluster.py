"""What differs from one cluster to the next: limits, scratch space, slow nodes, and job arrays."""

import re
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from running import started, wait_until
from support import ROOT, arrays, assert_same_draws, complaint, little_room, mcsweep, table

SLOW_RANK = """
#include <mcsweep/model.h>
#include <stdlib.h>
#include <unistd.h>
struct data { int nap; };
struct parameters { double x; };
static void setup(struct mc_setup *s, struct data *d)
{
    d->nap = atoi(getenv("OMPI_COMM_WORLD_RANK")) == 1 ? 5000 : 0;
    mc_parameter(s, x);
}
static double density(const struct data *d, const struct parameters *p)
{
    if (d->nap)
        usleep(d->nap);
    return -0.5 * p->x * p->x;
}
MC_POINTWISE_MODEL(.setup = setup, .density = density);
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize("files", [
    {"proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/memory.max": "50000000\n",
     "sys/fs/cgroup/job/step/memory.max": "max\n", "sys/fs/cgroup/job/cpu.max": "90000 100000\n"},
    {"proc/self/cgroup": "5:cpuset:/\n4:cpu,cpuacct:/job\n3:memory:/job/step\n0::/\n",
     "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "50000000\n",
     "sys/fs/cgroup/memory/job/step/memory.limit_in_bytes": "9223372036854771712\n",
     "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "9\n",
     "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us": "90000\n",
     "sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "100000\n"}], ids=["version 2", "version 1"])
def test_the_limits_of_a_cgroup_are_heeded(files, faults, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    env = faults(root=Path.cwd())
    assert "which has 50 MB" in complaint("run", "--chains", 100_000, env=env)
    assert "x 1 thread," in mcsweep("run", "--chains", 64, "--draws", 10, env=env).stderr


def test_nothing_is_spilled_into_memory():
    kinds = subprocess.check_output(["stat", "-fc%T", "/dev/shm", "/var/tmp", "."], text=True)
    if [kind == "tmpfs" for kind in kinds.split()] != [True, False, False]:
        pytest.skip("needs /dev/shm alone to be in memory")
    rows = "".join(f"{draw % 2},{draw},{draw * 7 % 11}\n" for draw in range(100_000))
    Path("draws.csv").write_text("chain,draw,x\n" + rows)
    for given, used in [("/dev/shm", "/var/tmp"), (str(Path.cwd()), str(Path.cwd()))]:
        result = mcsweep("reduce", "draws.csv", "--memory", "1M", env={"TMPDIR": given},
                         preexec_fn=little_room, status=1)
        assert f"scratch space in {used}:" in result.stderr


@pytest.mark.slow
def test_status_follows_the_slowest_rank():
    Path("model.c").write_text(SLOW_RANK)
    with started("run", "--model", "model.c", "--step-size", 2, "--chains", 2, "--warmup", 0,
                 "--draws", 10_000, "--checkpoint-every", "0.2s", "-o", "run.h5", ranks=2):
        wait_until(lambda: "slowest" in mcsweep("status", "run.h5", status=None).stdout)
        time.sleep(2)
        text = mcsweep("status", "run.h5").stdout
    assert "rank 1 is the slowest" in text and float(re.search(r"([\d.]+)% sampled", text)[1]) < 40
    left = re.findall(r"about (?:(\d+) min)? ?(?:([\d.]+) s)? left", text)
    assert len(left) == 2 and all(60 * int(m or 0) + float(s or 0) > 30 for m, s in left), text


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_first_steps_of_an_ode_do_not_decide_the_estimate():
    """Extrapolating them gave 40 times too much. The bound leaves room for a busy machine."""
    flags = ["--model", ROOT / "configs/models/epidemic.c", "--set", "population=1000", "--data",
             ROOT / "configs/data/epidemic.csv", "--sampler", "nuts", "--threads", 1]
    estimate = re.search(r"about ([\d.]+) s to sample", mcsweep("check", *flags).stdout)
    begun = time.monotonic()
    mcsweep("run", *flags, "-o", "run.h5")
    assert estimate and 1 / 3 < float(estimate[1]) / (time.monotonic() - begun) < 3


@pytest.mark.parametrize("flags, sizes", [
    (["--sampler", "nuts", "--warmup", 50, "--chains", 7], [3, 2, 2]),
    (["--step-size", 2, "--chains", 8, "--superchains", 4], [4, 2, 2])])
def test_shards_split_the_chains_of_one_step_size(flags, sizes):
    run = ["run", *flags, "--threads", 1]
    parts = [f"{part}.h5" for part in (3, 1, 2)]
    for part in parts:
        for draws in 40, 100:
            mcsweep(*run, "--draws", draws, "--shard", f"{part[0]}/3", "-o", part)
    assert [arrays(part)["sample_stats/lp"].shape[-2] for part in sorted(parts)] == sizes
    assert list(table("chains", "2.h5").chain) == [sizes[0], sizes[0] + 1]
    mcsweep(*run, "--draws", 100, "-o", "whole.h5")
    for name in "curve", "variables":
        assert table(name, *parts).equals(table(name, "whole.h5"))
    mcsweep("extract", *parts, "-o", "joined.h5")
    mcsweep("extract", "whole.h5", "-o", "copy.h5")
    assert_same_draws("joined.h5", "copy.h5")

    with h5py.File("2.h5", "r+") as file:
        file["posterior/chain"][...] += 1
    assert "mending" in mcsweep(*run, "--draws", 100, "--shard", "2/3", "-o", "2.h5").stderr
    assert table("variables", *parts).equals(table("variables", "whole.h5"))
    assert "cannot be split into 9 parts" in complaint(*run, "--shard", "1/9")
