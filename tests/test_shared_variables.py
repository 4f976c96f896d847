"""Ranks that share out a variable's chains print what one rank prints, to the last digit."""

import subprocess

import h5py
import numpy as np
import pytest

from reducing import normal
from support import PROGRAM, command, environment, mcsweep

slow = pytest.mark.slow


def save(x, path="draws.h5"):
    """In ArviZ's layout, from x[chain, draw] or x[chain, draw, element]."""
    with h5py.File(path, "w") as file:
        data = file.create_dataset("posterior/x", data=x)
        for axis, name in enumerate(["chain", "draw", "x_dim_0"][:x.ndim]):
            scale = file.create_dataset(f"posterior/{name}", data=np.arange(x.shape[axis]))
            scale.make_scale(name)
            data.dims[axis].attach_scale(scale)
    return path


def assert_same(ranks, path, *flags, tables=("variables",), shared_flags=()):
    for name in tables:
        words = ["reduce", path, "--table", name, "--format", "csv", "--threads", 1, *flags]
        alone = mcsweep(*words).stdout
        assert alone.count("\n") > 1
        assert mcsweep(*words, *shared_flags, ranks=ranks).stdout == alone


def walks(chains, draws):
    """Slow chains that often repeat a draw."""
    steps = normal(chains, draws) * (normal(chains, draws, seed=2) > 0)
    return normal(chains, 1, seed=3) + steps.cumsum(axis=1) / 10


def awkward(chains, draws):
    """Variables whose order or median is hard to share out."""
    z = normal(chains, draws)
    columns = [
        z, walks(chains, draws), np.round(z), z > 1, z > 0, np.zeros_like(z), np.exp(8 * z),
        np.sort(z.ravel()).reshape(z.shape), z[:, :1] + 0 * z, 1e10 * (z > -0.5) + 1e-9 * z,
        np.where(z > -0.1, np.inf, z), np.where(z == z[-1, -1], np.nan, z),
        np.where(np.arange(chains)[:, None] == chains - 2, z + 9, z), 1 - 1e-16 * np.abs(9 * z),
        # A few long repeats hold the median, and a sample of the repeats misses them.
        np.where(np.arange(chains)[:, None] % 3 == 0, z, 5 + z[:, :1]),
    ]
    return np.stack(columns, axis=-1).astype(float)


def test_one_variable_on_three_ranks():
    assert_same(3, save(walks(700, 201)), "--superchains", 7, "--probs", "0.001,0.3,0.999")


@slow
@pytest.mark.parametrize("ranks, first", [(2, 0), (6, 3), (2, 6), (9, 9), (2, 12)])
def test_awkward_draws(ranks, first):
    path = save(awkward(640, 301)[..., first:first + 3])
    assert_same(ranks, path, tables=["variables", "chains"])


@slow
@pytest.mark.parametrize("column", [1, 4])
def test_through_scratch_files(column):
    assert_same(3, save(awkward(640, 1001)[..., column]), shared_flags=["--memory", "1M"])


@slow
def test_three_distinct_values():
    assert_same(4, save(np.sign(normal(512, 1001)) * (normal(512, 1001, seed=2) < 2)))


@slow
def test_distances_that_tie_by_rounding_overload_one_rank():
    z = normal(512, 1000)
    assert_same(4, save(np.where(z > -0.1, 1e20, z)))


@slow
@pytest.mark.parametrize("chains, draws", [(300, 1), (300, 3), (130, 12), (3, 300_000)])
def test_very_short_and_very_long_chains(chains, draws):
    assert_same(3, save(walks(chains, draws)))


@slow
@pytest.mark.parametrize("ranks", [7, 16])
def test_a_sweep_of_few_variables_stores_the_same_records(ranks):
    run = ["run", "--step-size", "0.5,2.5", "--chains", 900, "--warmup", 50, "--draws", 300,
           "--threads", 1]
    alone = mcsweep(*run, "-o", "one.h5").stdout
    assert mcsweep(*run, "-o", "many.h5", ranks=ranks).stdout == alone.replace("one.h5", "many.h5")
    with h5py.File("one.h5") as one, h5py.File("many.h5") as many:
        assert len(one["records"])
        for name, data in one["records"].items():
            assert np.array_equal(data, many["records"][name], equal_nan=data.dtype == float), name


@slow
def test_ranks_may_differ_in_variant_threads_and_memory():
    words = ["reduce", save(walks(200, 3000)), "--table", "variables", "--format", "csv"]
    other = [":", "-n", "1", "-x", "ASAN_OPTIONS=detect_leaks=0", str(PROGRAM), *words,
             "--simd", "portable", "--memory", "1M"]
    mixed = subprocess.run(command(*words, "--threads", 2, ranks=2) + other, env=environment(),
                           capture_output=True, text=True, timeout=120, check=True)
    assert mixed.stdout == mcsweep(*words).stdout


@slow
def test_damage_that_one_rank_of_a_team_meets_stops_all():
    mcsweep("run", "--step-size", 2, "--chains", 600, "--draws", 200, "-o", "run.h5")
    with h5py.File("run.h5") as file:
        data = file["posterior/x"]
        place = data.id.get_offset() + data.nbytes - 8
    with open("run.h5", "r+b") as file:
        file.seek(place)
        file.write(b"damaged!")
    result = mcsweep("reduce", "run.h5", "--threads", 1, ranks=4, status=2, timeout=120)
    assert "/posterior/x of chain 599" in result.stderr and result.stdout == ""
