"""Every sampler and the smaller features, on shapes that nothing was tuned to."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import MCSWEEP, ROOT, Row, Timing, Unavailable, least, run, timed, variants

CHAINS = 24


def samplers() -> list[str]:
    """Without smc, which after its annealing is jump, and which `evidence` times."""
    listing = timed(MCSWEEP, "list").stdout.split("Samplers")[1]
    return [name for name in re.findall(r"(?m)^  (\w+)", listing) if name != "smc"]


def nanoseconds(sampler: str, seconds: float, *flags: object) -> float:
    """For each evaluation after warm-up: the difference of a long run from a short one."""
    import h5py

    def cost(thin: int) -> tuple[float, float]:
        timing = run(*flags, "--sampler", sampler, "--step-size", "auto", "--chains", CHAINS,
                     "--warmup", 200, "--draws", 2, "--thin", thin)
        with h5py.File("run.h5") as file:
            return timing.cpu, float(file["chain_stats/evaluations"][...].sum())

    thin = 1
    short = long = cost(thin)
    while long[0] - short[0] < max(seconds, short[0] / 2):
        thin *= 5
        long = cost(thin)
    return 1e9 * (long[0] - short[0]) / (long[1] - short[1])


def bench_samplers() -> Iterator[Row]:
    def normal(dim: int) -> list[object]:
        return ["--model", "normal", "--set", f"dim={dim}", "--set", "rho=0.3"]

    costly: list[object] = ["--model", ROOT / "configs/models/logistic.c",
                            "--data", ROOT / "configs/data/logistic.csv"]
    run(*costly, "--draws", 1)
    for sampler in samplers():
        small, middle, large = (nanoseconds(sampler, 0.1, *normal(dim)) for dim in (1, 30, 300))
        other = "".join(f"{simd} {nanoseconds(sampler, 0.1, *normal(30), '--simd', simd):.0f}; "
                        for simd in variants()[1:])
        yield Row(f"`{sampler}` on `normal` with dim 30", middle, "ns an evaluation",
                  f"{other}dim 1: {small:.1f}; dim 300: {large:.0f}; "
                  f"logistic example: {nanoseconds(sampler, 0.1, *costly):.0f}")


def bench_commands() -> Iterator[Row]:
    run(ROOT / "configs/mixture.yaml")
    for words in (["list"], ["status", "run.h5"], ["check", str(ROOT / "configs/mixture.yaml")]):
        yield Row(f"`{words[0]}`", 1e3 * least(lambda: timed(MCSWEEP, *words).wall), "ms")


def growth(work: str, size: int, measure: Callable[[int], Timing]) -> Row:
    """`work` has a place for the size. Whole processes, so the start is counted too."""
    small, large = (least(lambda: measure(count).cpu, 2) for count in (size, 10 * size))
    return Row(work.format(f"{10 * size:,}"), 1e3 * large, "ms",
               f"{large / small:.1f} times as long as a tenth of that")


def write_table(path: str, rows: int, columns: int, header: str = "") -> str:
    import numpy as np

    values = np.random.default_rng(1).normal(size=(rows, columns))
    np.savetxt(path, values, "%.6f", ",", header=header, comments="")
    return path


def bench_features() -> Iterator[Row]:
    os.environ["MCSWEEP_PYTHON"] = sys.executable
    predictive, line = ROOT / "configs/models/predictive.c", ROOT / "configs/models/line.py"
    data = ["--data", write_table("line.csv", 200, 2, "x,y")]
    yield growth("`log_lik` and `y_rep` for {} rows and 4,000 draws, whole run", 200,
                 lambda rows: run("--model", predictive, "--chains", 8, "--draws", 500,
                                  "--data", write_table("rows.csv", rows, 2, "x,y")))
    for language, model, points in ("C", predictive, 10_000), ("Python", line, 1000):
        yield growth(f"`evaluate` at {{}} points, in {language}", points,
                     lambda count: timed(MCSWEEP, "evaluate", "--model", model, *data,
                                         "--at", write_table("at.csv", count, 3)))
    yield growth("`pilot: auto` and a short run, on `normal` with dim {}", 10,
                 lambda dim: run("--model", "normal", "--set", f"dim={dim}", "--pilot", "auto",
                                 "--step-size", "auto", "--draws", 100))

    def stored(draws: int) -> str:
        run("--model", "normal", "--set", "dim=20", "--step-size", 0.5, "--chains", 16,
            "--draws", draws)
        return "run.h5"

    yield growth("`extract` to GetDist, 16 chains x {} draws x 20 variables", 2000,
                 lambda draws: timed(MCSWEEP, "extract", stored(draws), "-o", "run.txt", "--force"))
    yield growth("`reduce --drop-chains`, 16 chains x {} draws x 20 variables", 2000,
                 lambda draws: timed(MCSWEEP, "reduce", stored(draws), "--drop-chains", "3,10-12"))

    def extend(chains: int) -> Timing:
        flags = ["--chains", chains, "--step-size", 2, "--warmup", 20]
        run(*flags, "--draws", 20)
        return timed(MCSWEEP, "run", *flags, "--draws", 40, "-o", "run.h5")

    yield growth("from 20 to 40 draws of {} chains", 5000, extend)


def bench_library() -> Iterator[Row]:
    if not MCSWEEP.with_name("libmcsweep.so").exists():
        raise Unavailable("needs libmcsweep.so beside the program")
    timed("cc", "-O2", ROOT / "tests/library/fit.c", "-I", ROOT / "include", "-L", MCSWEEP.parent,
          f"-Wl,-rpath,{MCSWEEP.parent}", "-lmcsweep", "-o", "fit")
    yield growth("a program with a callback of 3 parameters, 8 chains x {} draws", 5000,
                 lambda draws: timed(Path("fit").resolve(), "run", "--chains", 8, "--draws", draws))
