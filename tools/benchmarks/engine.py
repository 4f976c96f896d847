"""What a run costs beside its transitions: start-up, checkpoints, ranks, writing and memory."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .harness import CPUS, MCSWEEP, Row, Unavailable, least, run, timed

SWEEP = ["--step-size", "0.5:8:8", "--warmup", 0, "--draws", 100]


def thin_for(seconds: float, chains: int) -> int:
    """The thinning at which SWEEP keeps one core busy for about this long."""
    return round(2000 * seconds / run(*SWEEP, "--chains", chains, "--thin", 2000).wall)


def bench_start_up() -> Iterator[Row]:
    seconds = least(lambda: run("--step-size", 1, "--warmup", 0, "--draws", 1).wall, 10)
    yield Row("a run of one draw, from start to exit", 1e3 * seconds, "ms", at_most=50)


def bench_checkpoints() -> Iterator[Row]:
    flags = [*SWEEP, "--chains", 32, "--thin", thin_for(4, 32)]
    often, never = [], []
    for _ in range(3):
        often.append(run(*flags, "--checkpoint-every", "0.1s").wall)
        never.append(run(*flags, "--checkpoint-every", "1h").wall)
    yield Row("a checkpoint each minute, scaled from ten each second",
              100 * (min(often) / min(never) - 1) / 600, "% more time",
              f"{min(often):.2f} s with ten a second, against {min(never):.2f}", at_most=2)


def bench_two_cores() -> Iterator[Row]:
    if len(CPUS) < 2:
        raise Unavailable("needs two cores")
    two, flags = CPUS[-2:], [*SWEEP, "--thin", thin_for(15, 32)]
    with ThreadPoolExecutor() as pool:
        apart = max(pool.map(
            lambda cpu: run(*flags, "--chains", 32, output=f"{cpu}.h5", cpus=[cpu]).wall, two))
    threads = run(*flags, "--chains", 64, cpus=two).wall
    ranks = timed("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2, MCSWEEP, "run", *flags,
                  "--chains", 64, "--threads", 1, "-o", "ranks.h5", cpus=two).wall
    for name, seconds in [("threads", threads), ("ranks", ranks)]:
        yield Row(f"two {name}", 100 * apart / seconds, "% of two separate processes",
                  f"{seconds:.1f} s against {apart:.1f}", at_least=90)


def plain_write_seconds(size: int) -> float:
    block = os.urandom(1 << 20)
    start = time.perf_counter()
    with open("plain", "wb", buffering=0) as file:
        for _ in range(size >> 20):
            file.write(block)
        os.fdatasync(file.fileno())
    seconds = time.perf_counter() - start
    Path("plain").unlink()
    return seconds


def bench_writing() -> Iterator[Row]:
    """The run is stopped before its end, so that no reduction is timed."""
    import h5py

    ours = timed(MCSWEEP, "run", "--model", "normal", "--set", "dim=10", "--step-size", "0.3:2:6",
                 "--warmup", 0, "--draws", 600_000, "--max-time", "2s", "-o", "run.h5", status=75)
    with h5py.File("run.h5.partial") as file:
        size = int(file["chain_stats/draws_done"][...].sum()) * (11 * 8 + 1)
    Path("run.h5.partial").unlink()
    plain = plain_write_seconds(size)
    yield Row("sampling and storing every draw", 100 * plain / ours.wall, "% of plain write()",
              f"{size / ours.wall / 1e9:.2f} GB/s against {size / plain / 1e9:.2f}, both synced",
              at_least=70)


def bench_checksums() -> Iterator[Row]:
    """Each value is summed when it is written and when it is reduced. Only the second can be left
    out, so its cost is counted twice."""
    import h5py

    for dim, chains, draws in [(1, 64, 200_000), (20, 64, 20_000)]:
        flags = ["--model", "normal", "--set", f"dim={dim}", "--step-size", 2.4 / dim**0.5,
                 "--chains", chains, "--draws", draws]
        job = least(lambda: run(*flags).cpu)
        # Both are copies, since how a file was written changes how fast its cached pages are read.
        for copy in "checked.h5", "bare.h5":
            shutil.copy("run.h5", copy)
        with h5py.File("bare.h5", "r+") as file:
            del file["checksums"]
        pairs = [[timed(MCSWEEP, "reduce", path).cpu for path in ("checked.h5", "bare.h5")]
                 for _ in range(15)]
        checked, bare = (min(pair[i] for pair in pairs) for i in (0, 1))
        yield Row(f"checksums, on a normal of dimension {dim}", 200 * (checked - bare) / job,
                  "% of the job", f"reducing takes {checked:.3f} s against {bare:.3f}; "
                  f"the job {job:.2f}", at_most=3)
    seconds = least(lambda: timed(MCSWEEP, "run", *flags, "-o", "run.h5").wall)
    yield Row("checking a run before it goes on", Path("run.h5").stat().st_size / seconds / 1e9,
              "GB/s", "from the page cache")


def bench_memory() -> Iterator[Row]:
    ours = run("--model", "normal", "--set", "dim=10", "--step-size", "0.3:2:6", "--draws", 600_000,
               "--memory", "128M")
    size = Path("run.h5").stat().st_size
    yield Row(f"peak memory for {size / 1e9:.1f} GB of draws, reduced under `--memory 128M`",
              ours.peak_bytes / 1e6, "MB", f"{ours.wall:.0f} s", at_most=200)


def bench_scaling() -> Iterator[Row]:
    def seconds(chains: int = 32, draws: int = 2000, dim: int = 4, steps: int = 2) -> float:
        return least(lambda: run("--model", "normal", "--set", f"dim={dim}", "--chains", chains,
                                 "--step-size", f"{1 / dim**0.5}:{3 / dim**0.5}:{steps}",
                                 "--warmup", 200, "--draws", draws).cpu, 2)

    for name, small, draws in [("chains", 10_000, 100), ("draws", 50_000, 0), ("dim", 100, 1000),
                               ("steps", 100, 1000)]:
        before, after = (seconds(**{"draws": draws, name: size}) for size in (small, 10 * small))
        label = {"dim": "dimensions", "steps": "step sizes"}.get(name, name)
        yield Row(f"from {small:,} to {10 * small:,} {label}", after / before, "x the time",
                  f"{before:.2f} s to {after:.2f}", at_most=12)
