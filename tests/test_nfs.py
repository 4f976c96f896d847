"""A second node whose names go on meaning their old files changes nothing."""

import subprocess
from pathlib import Path

import pytest

from running import files
from support import PROGRAM, assert_same_draws, command, environment, mcsweep, table

pytestmark = pytest.mark.unsanitized

WAVES = ["--model", "normal", "--step-size", "2.4,6", "--chains", 8, "--draws", 20000,
         "--keep", "best", "--max-disk", "7M"]
MANY_WAVES = ["--step-size", "0.3:9:9", "--chains", 4, "--draws", 9000, "--keep", "best",
              "--max-disk", "4M"]
DOUBLING = ["--step-size", "1,2.4", "--chains", 8, "--draws", 1000, "--until-ess", 4000]


@pytest.fixture(scope="module")
def imitation(tmp_path_factory):
    library = tmp_path_factory.mktemp("nfs") / "nfs.so"
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("nfs_cache.c"), "-o",
                    library, "-D_GNU_SOURCE", "-ldl"], check=True)
    return library


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize("flags, version, links", [
    (WAVES, 3, True), slow(DOUBLING, 4, True), slow(WAVES, 4, True), slow(MANY_WAVES, 3, True),
    slow(MANY_WAVES, 4, True), slow(DOUBLING, 4, False)])
def test_every_rank_holds_the_file_of_rank_0(flags, version, links, imitation):
    mcsweep("run", *flags, "-o", "plain.h5")
    run = ["run", *flags, "--threads", 1, "-o", "nfs.h5"]
    second = ["env", f"NFS_VERSION={version}", f"NFS_SECONDS={60 if links else 2}", PROGRAM, *run]
    result = subprocess.run(
        [*command(*run, ranks=1), ":", "-n", "1", *map(str, second)], text=True, timeout=50,
        env=environment({"LD_PRELOAD": str(imitation), "NFS_NO_LINKS": str(int(not links))}),
        stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0 and "stale name" in result.stderr, result.stderr
    assert_same_draws("nfs.h5", "plain.h5")
    assert table("curve", "nfs.h5").equals(table("curve", "plain.h5"))
    assert files() == ["nfs.h5", "plain.h5"]


def test_the_links_of_a_killed_job_are_removed():
    left, others = (Path(f".mcsweep-link-{'0' * 16}-{name}") for name in ["a.h5.partial", "b.h5"])
    left.touch()
    others.touch()
    mcsweep("run", "--step-size", 1, "--draws", 10, "-o", "a.h5")
    assert files() == [others.name, "a.h5"]
