"""Random-walk Metropolis beside JAX and scalar C, on one core, in CPU time.

mcsweep is timed as a whole process. JAX's imports and compilation are not counted. Each peer is
held to the instruction set of the row.
"""

import json
import sys
from collections.abc import Iterator

from .harness import PEERS, Row, held_to, least, march, run, timed, variants

CHAINS = 32
GRID = "0.2,0.6,1.5,2.5,4,6"
STEPS = GRID.count(",") + 1
FIVE_MEANS = "[[0,0,0,0],[3,0,1,0],[0,3,0,-1],[-2,1,3,0],[1,-2,0,3]]"


def jax_seconds(simd: str, *arguments: object) -> dict[str, float]:
    with held_to(simd):
        phases: dict[str, float] = json.loads(
            timed(sys.executable, PEERS / "jax_sweep.py", CHAINS, *arguments).stdout)
    return phases


def jax_nanoseconds(simd: str, draws: int, grid: str, *arguments: object) -> float:
    seconds = least(lambda: jax_seconds(simd, draws, grid, *arguments)["sample"], 2)
    return 1e9 * seconds / (CHAINS * draws * (grid.count(",") + 1))


def nanoseconds(thin: int, grid: str, *flags: object) -> float:
    """For each transition, with storing thinned out."""
    seconds = least(lambda: run("--step-size", grid, "--chains", CHAINS, "--warmup", 0, "--draws",
                                100, "--thin", thin, *flags).cpu)
    return 1e9 * seconds / (CHAINS * 100 * thin * (grid.count(",") + 1))


def beside(name: str, work: str, ours: float, theirs: float, goal: float | None) -> Row:
    return Row(f"transitions, {work}", theirs / ours, f"x {name}",
               f"{ours:.3g} ns against {theirs:.1f}", at_least=goal)


def bench_mixture() -> Iterator[Row]:
    for simd in variants():
        timed("cc", "-O3", *march(simd), PEERS / "scalar_rwm.c", "-lm", "-o", "scalar_rwm")
        scalar = 1e9 * sum(least(lambda: timed("./scalar_rwm", 2_000_000, step).cpu)
                           for step in GRID.split(",")) / (2_000_000 * STEPS)
        work, ours = f"default mixture, {simd}", nanoseconds(10_000, GRID, "--simd", simd)
        yield beside("JAX", work, ours, jax_nanoseconds(simd, 45_000, GRID),
                     30 if simd == "avx512" else 20)
        yield beside("scalar C", work, ours, scalar, 10)


def bench_five_components() -> Iterator[Row]:
    """A shape that no code was tuned to."""
    for simd in variants():
        ours = nanoseconds(2000, GRID, "--set", f"means={FIVE_MEANS}", "--simd", simd)
        yield beside("JAX", f"five components in four dimensions, {simd}", ours,
                     jax_nanoseconds(simd, 15_000, GRID, "--means", FIVE_MEANS), None)


def bench_normal() -> Iterator[Row]:
    for dim, grid, goal in [(10, "0.4,0.75,1.2", 10), (100, "0.12,0.24,0.4", 30)]:
        for simd in variants():
            ours = nanoseconds(100_000 // dim, grid, "--model", "normal", "--set", f"dim={dim}",
                               "--simd", simd)
            yield beside("JAX", f"`normal` with dim {dim}, {simd}", ours,
                         jax_nanoseconds(simd, 200_000 // dim, grid, "--normal", dim), goal)


def bench_whole_job() -> Iterator[Row]:
    for simd in variants():
        peer = sum(jax_seconds(simd, 45_000, GRID, "jax.h5").values())
        ours = min((run("--step-size", GRID, "--chains", CHAINS, "--warmup", 0, "--draws", 45_000,
                        "--simd", simd) for _ in range(3)), key=lambda timing: timing.cpu)
        yield Row(f"whole job: {STEPS} step sizes x {CHAINS} chains x 45,000 draws, {simd}",
                  peer / ours.cpu, "x JAX with HDF5 and ArviZ",
                  f"{ours.cpu:.2f} s against {peer:.1f}; {ours.wall:.2f} s with waits for the disk",
                  at_least=30)
