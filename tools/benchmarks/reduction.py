"""`mcsweep reduce` as a whole process, printing every variable: beside ArviZ, and as inputs grow.

ArviZ is timed on `summary` alone, without its imports or the reading of the file.
It is held to the same instruction set as we are.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from .harness import (CPUS, MCSWEEP, PEERS, Row, Timing, Unavailable, held_to, least, run, table,
                      timed, variants)

DRAWS = "draws.h5"
SHAPES = [(4, 1000, 1000), (4, 25_000, 20), (32, 45_000, 2), (2000, 200, 10), (16, 20_000, 50)]
BUDGETS = ["1M", "32M", "64M"]


def write_distinct(chains: int, draws: int, variables: int) -> None:
    timed(sys.executable, Path(__file__).with_name("_distinct.py"), DRAWS, chains, draws, variables)


def reduce(*flags: object, cpus: list[int] | None = None) -> Timing:
    return timed(MCSWEEP, "reduce", DRAWS, "--table", "variables", "--format", "csv", *flags,
                 cpus=cpus)


def beside_arviz(kind: str, shape: tuple[int, int, int], simd: str, goal: float) -> Row:
    with held_to(simd):
        theirs = float(timed(sys.executable, PEERS / "arviz_summary.py", DRAWS).stdout)
    ours = least(lambda: reduce("--simd", simd).wall, 5)
    chains, draws, variables = shape
    each = 1e9 / (chains * draws * variables)
    return Row(f"reduce, {kind}: {chains} chains x {draws:,} draws x {variables} variables, {simd}",
               theirs / ours, "x ArviZ",
               f"{ours * each:.1f} ns a value against {theirs * each:.0f}", at_least=goal)


def bench_metropolis() -> Iterator[Row]:
    for chains, draws, variables in SHAPES:
        step_size = 2.3 / (variables - 0.9) ** 0.5
        run("--model", "normal", "--set", f"dim={variables}", "--step-size", f"{step_size:.3g}",
            "--chains", chains, "--warmup", 20 * variables + 1000, "--draws", draws, output=DRAWS)
        acceptance = float(table("curve", DRAWS)[0]["acceptance"])
        yield beside_arviz(f"Metropolis at {acceptance:.0%}", (chains, draws, variables),
                           variants()[-1], 15)


def bench_distinct() -> Iterator[Row]:
    for shape in SHAPES:
        write_distinct(*shape)
        for simd in variants():
            yield beside_arviz("distinct draws", shape, simd, 25)


def nanoseconds(chains: int, draws: int, variables: int) -> float:
    write_distinct(chains, draws, variables)
    values = chains * draws * variables
    return 1e9 * least(lambda: reduce().cpu, 2 if values < 10**8 else 1) / values


def bench_scaling() -> Iterator[Row]:
    for work, small, large in [
        ("1000 to 100,000 variables of 4 x 1000 draws", (4, 1000, 1000), (4, 1000, 100_000)),
        ("4 to 100,000 chains, with 10 million draws in all", (4, 2_500_000, 1), (100_000, 100, 1)),
        ("1000 to 100,000 chains of 1000 draws", (1000, 1000, 1), (100_000, 1000, 1)),
    ]:
        before, after = nanoseconds(*small), nanoseconds(*large)
        yield Row(f"reduce, from {work}", after / before, "x the time for each value",
                  f"{before:.1f} ns to {after:.1f}", at_most=1.5)


def bench_two_cores() -> Iterator[Row]:
    if len(CPUS) < 2:
        raise Unavailable("needs two cores")
    for work, shape in [("one variable", (4, 5_000_000, 1)), ("5000 variables", (4, 1000, 5000))]:
        write_distinct(*shape)
        one, two = least(lambda: reduce().wall), least(lambda: reduce(cpus=CPUS[:2]).wall)
        yield Row(f"reduce, {work}, two threads", one / two, "x one", f"{one:.2f} s to {two:.2f}")


def bench_little_memory() -> Iterator[Row]:
    for chains, draws, variables in [(4, 50, 100_000), (4, 8000, 500), (4, 70_000, 60)]:
        write_distinct(chains, draws, variables)
        ample = least(lambda: reduce().wall, 2)
        worst, budget = max((least(lambda: reduce("--memory", budget).wall, 2), budget)
                            for budget in BUDGETS)
        yield Row(f"reduce under the costliest `--memory`: {chains} chains x {draws:,} draws x "
                  f"{variables:,} variables", worst / ample, "x the time",
                  f"{ample:.2f} s to {worst:.2f} with {budget}", at_most=3)


def bench_larger_than_memory() -> Iterator[Row]:
    write_distinct(8, 32_000_000, 1)
    limited = reduce("--memory", "256M")
    yield Row("reduce, peak memory for one variable of 2 GB under `--memory 256M`",
              limited.peak_bytes / 1e6, "MB",
              f"{limited.cpu:.0f} s; {limited.wall:.0f} s with waits for the disk", at_most=256)
