"""NUTS beside CmdStan, in least bulk ESS for each CPU second of the whole process.

Compiling is counted on neither side. The Stan programs are built once, which takes minutes.
"""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from ._stan import optimised, stan_program
from .harness import (CPUS, MCSWEEP, PEERS, ROOT, Row, Unavailable, run, shared, table, timed,
                      variants)

# Exports a model with its gradient left out.
WITHOUT_GRADIENT = """
#define MC_MODEL_SYMBOL with_gradient
#include "%s"

static struct mc_plugin describe(void)
{
    struct mc_plugin plugin = mc_describe();
    plugin.gradient = NULL;
    return plugin;
}

__attribute__((visibility("default")))
const struct mc_export MC_VARIANT(mc_plugin) = {MC_ABI_VERSION, describe};
"""


def stan_rate(program: Path, folder: Path, metric: str) -> float:
    output = timed(sys.executable, PEERS / "cmdstan_ess.py", program, folder, metric).stdout
    return float(json.loads(output)["ess_per_cpu_second"])


def best_stan_rate(program: Path, folder: Path) -> tuple[float, str]:
    return max((stan_rate(program, folder, metric), metric) for metric in ("diag_e", "dense_e"))


def our_rate(model: Path, folder: Path, chains: int, simd: str = "auto") -> float:
    """The ESS is over the parameters of the reference, as for CmdStan, and their means must fit."""
    timed(MCSWEEP, "compile", model, "-o", "model.so")
    seconds = min(run("--model", "model.so", "--data", folder / "data.json", "--sampler", "nuts",
                      "--chains", chains, "--warmup", 1000, "--draws", 1000, "--simd", simd).cpu
                  for _ in range(3))
    ours = {row["variable"]: row for row in table("variables", "run.h5")}
    ess = []
    for reference in csv.DictReader((folder / "reference.csv").read_text().splitlines()):
        row = ours[reference["parameter"]]
        error = (float(row["mcse_mean"]) ** 2 + float(reference["mcse_mean"]) ** 2) ** 0.5
        if abs(float(row["mean"]) - float(reference["mean"])) > 4 * error:
            raise RuntimeError(f"{model}: the mean of {row['variable']} misses the reference")
        ess.append(float(row["ess_bulk"]))
    return min(ess) / seconds


def bench_cmdstan() -> Iterator[Row]:
    cases: dict[str, list[float]] = {"32 chains": [], "4 chains": [], "no gradient": []}
    for source in sorted(PEERS.glob("stan/*.stan")):
        folder, model = shared("posteriors", source.stem), ROOT / "configs/posteriors" / source.stem
        program, model = stan_program(source), model.with_suffix(".c")
        stan, metric = best_stan_rate(program, folder)
        Path("bare.c").write_text(WITHOUT_GRADIENT % model)
        full, few, bare = rates = [our_rate(model, folder, 32), our_rate(model, folder, 4),
                                   our_rate(Path("bare.c"), folder, 32)]
        for ratios, rate in zip(cases.values(), rates):
            ratios.append(rate / stan)
        yield Row(f"NUTS on {source.stem.split('-')[0]}", full / stan, "x CmdStan",
                  f"{full:,.0f} ESS/s against {stan:,.0f} with {metric}; {few / stan:.1f} x with 4 "
                  f"chains, {bare / stan:.1f} x with no gradient", at_least=4)
    for case, ratios in cases.items():
        yield Row(f"NUTS, geometric mean of the six, {case}", geometric_mean(ratios), "x CmdStan",
                  at_least=20 if case == "32 chains" else None)


def bench_held() -> Iterator[Row]:
    """The cheapest of the six, with both programs held to AVX2."""
    if "avx2" not in variants():
        raise Unavailable("needs AVX2")
    source = next(PEERS.glob("stan/eight_schools*.stan"))
    folder = shared("posteriors", source.stem)
    stan, metric = best_stan_rate(stan_program(source, optimised("avx2")), folder)
    ours = our_rate(ROOT / f"configs/posteriors/{source.stem}.c", folder, 32, "avx2")
    yield Row("NUTS on eight_schools, avx2", ours / stan, "x CmdStan",
              f"{ours:,.0f} ESS/s against {stan:,.0f} with {metric}", at_least=12)


def bench_busy() -> Iterator[Row]:
    """The smallest step size needs a hundred times the leapfrog steps of the largest."""
    if len(CPUS) < 2:
        raise Unavailable("needs two cores")
    import h5py

    two = CPUS[-2:]
    flags = ["--model", "normal", "--set", "dim=20", "--sampler", "nuts", "--step-size",
             "0.005:0.9:6", "--chains", 32, "--draws", 400, "--thin", 30]
    walls = {"threads": run(*flags, output="threads.h5", cpus=two).wall,
             "ranks": timed("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2, MCSWEEP,
                            "run", *flags, "--threads", 1, "-o", "ranks.h5", cpus=two).wall}
    for name, wall in walls.items():
        with h5py.File(f"{name}.h5") as file:
            working = file["chain_stats/seconds"][...].sum()
            cost = file["chain_stats/evaluations"][...].sum(axis=1)
        yield Row(f"NUTS sweep with costs {cost.max() / cost.min():.0f} times apart, two {name}",
                  100 * working / (2 * wall), "% busy sampling", f"{wall:.1f} s", at_least=85)
