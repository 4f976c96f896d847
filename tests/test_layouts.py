"""Same seed, same bits."""

import numpy as np
import pytest

from support import arrays, assert_same_draws, mcsweep, simd_variants, table

RUN = ["run", "--step-size", "0.5,2.5,6", "--chains", 7, "--warmup", 50, "--draws", 700,
       "--save-warmup"]


@pytest.mark.parametrize("ranks, threads", [
    (None, 2), (2, 1), (3, 2), pytest.param(64, 1, marks=pytest.mark.slow)])
def test_ranks_and_threads(ranks, threads):
    alone = mcsweep(*RUN, "--threads", 1, "-o", "one.h5")
    spread = mcsweep(*RUN, "--threads", threads, "-o", "many.h5", ranks=ranks)
    assert_same_draws("one.h5", "many.h5")
    assert spread.stdout == alone.stdout.replace("one.h5", "many.h5")
    assert spread.stderr.count(f"x {threads} thread") == 1


@pytest.mark.parametrize("model", ["mixture", "student_t", "beta"])
def test_simd_variants(model):
    for simd in simd_variants():
        result = mcsweep(*RUN, "--model", model, "--simd", simd, "-o", f"{simd}.h5")
        assert f"simd {simd}" in result.stderr
    for simd in simd_variants():
        assert_same_draws(f"{simd}.h5", "portable.h5")
        assert table("variables", f"{simd}.h5").equals(table("variables", "portable.h5"))


def test_more_ranks_than_chains():
    run = ["run", "--step-size", 2, "--chains", 1, "--draws", 300]
    mcsweep(*run, "-o", "one.h5")
    mcsweep(*run, "-o", "three.h5", ranks=3)
    assert_same_draws("one.h5", "three.h5")


def test_other_chains_and_step_sizes_change_nothing():
    mcsweep(*RUN, "-o", "small.h5")
    mcsweep("run", "--step-size", "0.1,0.5,1,2.5,6", "--chains", 70, "--warmup", 50, "--draws", 900,
            "--memory", "16M", "-o", "large.h5")
    small, large = (arrays(name)["posterior/x"] for name in ("small.h5", "large.h5"))
    assert np.array_equal(small, large[[1, 3, 4], :7, :700])


def test_no_two_chains_share_their_noise():
    moves = []
    for seed in (0, 1, 2**64 - 1):
        mcsweep("run", "--model", "normal", "--set", "sd=1e9", "--init", 0, "--step-size", "1,2,4",
                "--chains", 50, "--warmup", 0, "--draws", 20, "--seed", seed, "-o", f"{seed}.h5")
        walks = arrays(f"{seed}.h5")["posterior/x"].reshape(3, -1, 20)
        moves.append(np.diff(walks) / np.reshape([1, 2, 4], (3, 1, 1)))
    # Single-precision numbers coincide now and then, but two in a row do not.
    noise = np.float32(moves)
    pairs = noise[..., :-1] + 1j * noise[..., 1:]
    assert np.unique(pairs).size == pairs.size


def test_a_long_path_with_a_colon_works_on_ranks(tmp_path):
    folder = tmp_path / ("a: " + "b" * 200) / ("c" * 100)
    folder.mkdir(parents=True)
    mcsweep(*RUN, "-o", "short.h5")
    mcsweep(*RUN, "-o", folder / "long.h5", ranks=2)
    assert_same_draws("short.h5", folder / "long.h5")
    assert [path.name for path in folder.iterdir()] == ["long.h5"]


def test_processes_that_each_believe_they_are_rank_0_are_refused(tmp_path):
    launch = {"SLURM_STEP_NUM_TASKS": "4"}
    assert "--mpi=pmix" in mcsweep(*RUN, env=launch, status=2).stderr
    assert not list(tmp_path.iterdir())
    mcsweep(*RUN, env=launch | {"MCSWEEP_MPI": "0"})
