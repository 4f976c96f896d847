"""Stan programs, the same on both sides, beside CmdStan. Compiling them at first takes minutes."""

import csv
import json
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from ._stan import stan_program, use_cmdstan
from .harness import (EVERYTHING, MCSWEEP, PEERS, ROOT, Row, Timing, run, shared, table, timed,
                      variants)

CPP = ("--stan-backend", "cmdstan")
STEPS, STEP_SIZE = 50, 1e-7  # of each transition


def seconds_per_step(measure: Callable[[int], tuple[float, float]]) -> float:
    """`measure(transitions)` gives seconds and steps. A difference of two leaves out the set-up."""
    few, idle = 2, min(measure(1) for _ in range(2))
    while measure(few)[0] < idle[0] + 0.3:
        few *= 2
    seconds, steps = min(measure(few) for _ in range(3))
    return (seconds - idle[0]) / (steps - idle[1])


def cmdstan_step(program: Path, folder: Path) -> float:
    """Static HMC has the least work beside the gradient. Steps this short never diverge."""
    def measure(transitions: int) -> tuple[float, float]:
        seconds = timed(
            program, "sample", "num_warmup=0", f"num_samples={transitions}", f"thin={transitions}",
            "adapt", "engaged=0", "algorithm=hmc", "engine=static",
            f"int_time={(STEPS + 0.5) * STEP_SIZE}", f"stepsize={STEP_SIZE}", "init=0", "data",
            f"file={folder / 'data.json'}", "random", "seed=1", "output", "file=chain.csv",
            "refresh=0", "sig_figs=17").cpu
        return seconds, transitions * (STEPS + 1)
    return seconds_per_step(measure)


def flags_for(folder: Path) -> tuple[object, ...]:
    return "--model", folder / "model.stan", "--data", folder / "data.json"


def steps_of_run() -> float:
    """After warm-up."""
    import h5py

    with h5py.File("run.h5") as file:
        return float(file["chain_stats/evaluations"][...].sum())


def our_step(*flags: object) -> float:
    return seconds_per_step(lambda transitions: (run(
        *flags, "--sampler", "hmc", "--leapfrog-steps", STEPS, "--step-size", STEP_SIZE, "--warmup",
        0, "--metric", "unit", "--draws", 1, "--thin", transitions).cpu, steps_of_run()))


def bench_cpp_gradient() -> Iterator[Row]:
    use_cmdstan()
    for name in ("garch-garch11", "radon_all-radon_variable_intercept_noncentered",
                 "gp_pois_regr-gp_pois_regr", "hudson_lynx_hare-lotka_volterra"):
        folder = shared("stan", "posteriordb", name)
        theirs = cmdstan_step(stan_program(folder / "model.stan", ()), folder)
        # At the same point, since a solver's work depends on it.
        ours = our_step(*flags_for(folder), *CPP, "--chains", 4, "--init", "chain.csv")
        yield Row(f"time for a gradient of {name.split('-')[1]}, through the C++", ours / theirs,
                  "x CmdStan", f"{ours * 1e6:.3g} µs against {theirs * 1e6:.3g}", at_most=1.15)


def posteriordb(file: str = "model.stan") -> list[Path]:
    """The folders that have this file, or every fourth."""
    use_cmdstan()
    folders = sorted(path.parent for path in shared("stan", "posteriordb").glob(f"*/{file}"))
    return folders[:: 1 if EVERYTHING else 4]


def cmdstan_nuts(folder: Path, *options: str) -> Timing:
    return timed(stan_program(folder / "model.stan"), "sample", *options, "data",
                 f"file={folder / 'data.json'}", "random", "seed=1", "output", "file=chain.csv",
                 "refresh=0")


def cmdstan_sampling(folder: Path, draws: int, depth: int) -> tuple[float, float]:
    """The CPU seconds and the steps after warm-up."""
    timing = cmdstan_nuts(folder, f"num_warmup={draws}", f"num_samples={draws}", "algorithm=hmc",
                          "engine=nuts", f"max_depth={depth}")
    lines = Path("chain.csv").read_text().splitlines()
    wall = next(float(line.split()[1]) for line in lines if line.endswith("(Sampling)"))
    rows = csv.DictReader(line for line in lines if line[0] != "#")
    return wall * timing.cpu / timing.wall, sum(int(row["n_leapfrog__"]) for row in rows)


def leapfrog_seconds(folder: Path) -> list[float]:
    """Of CmdStan, and then of each of our variants, in NUTS after warm-up, whose steps a run does
    not count. Warm-up is as long as CmdStan needs to sample for 0.15 s. Output counts."""
    for draws, depth in (10, 5), (20, 6), (40, 7), (100, 8), (300, 10), (1000, 10):
        seconds, steps = cmdstan_sampling(folder, draws, depth)
        if seconds > 0.15:
            break
    flags = *flags_for(folder), "--warmup", draws, "--max-depth", depth
    run(*flags, "--draws", 1, output="warm.h5")

    def continued(simd: str, more: int) -> tuple[float, float]:
        shutil.copy("warm.h5", "run.h5")
        timing = timed(MCSWEEP, "run", *flags, "--simd", simd, "--draws", 1 + more, "-o", "run.h5")
        return timing.cpu, steps_of_run()

    return [seconds / steps, *(seconds_per_step(partial(continued, simd)) for simd in variants())]


def listed(ratios: dict[str, float], count: int = 3) -> str:
    worst = sorted(ratios, key=ratios.__getitem__)[:count]
    return ", ".join(f"{name.split('-')[1]} {ratios[name]:.2g}" for name in worst)


def bench_leapfrog() -> Iterator[Row]:
    times = {folder.name: leapfrog_seconds(folder) for folder in posteriordb()}
    for column, simd in enumerate(variants(), 1):
        ratios = {name: row[0] / row[column] for name, row in times.items()}
        yield Row(f"leapfrog steps per CPU second on {simd}, geometric mean of {len(ratios)} "
                  "programs", geometric_mean(ratios.values()), "x CmdStan",
                  f"at most {max(ratios.values()):.0f}", at_least=15)
        yield Row("the least of those", min(ratios.values()), "x CmdStan", listed(ratios),
                  at_least=1.5)


def bench_hand_written() -> Iterator[Row]:
    use_cmdstan()
    ratios = {}
    for source in sorted(PEERS.glob("stan/*.stan")):
        flags = "--data", shared("posteriors", source.stem, "data.json"), "--chains", 32
        by_hand = our_step("--model", ROOT / f"configs/posteriors/{source.stem}.c", *flags)
        ratios[source.stem] = by_hand / our_step("--model", source, *flags)
    yield Row("time for a leapfrog step, geometric mean of six programs",
              1 / geometric_mean(ratios.values()), "x hand-written C",
              f"least speeds: {listed(ratios)}", at_most=2)


def ess_and_verdict(folder: Path, *files: object) -> tuple[float, bool]:
    """The least bulk ESS among the parameters of the reference, and whether it converged."""
    ess = {row["variable"]: row["ess_bulk"] for row in table("variables", *files)}
    with open(folder / "reference.csv") as reference:
        least = min(float(ess[row["parameter"]]) for row in csv.DictReader(reference))
    return least, table("curve", *files)[0]["converged"] == "1"


def uncached(*flags: object) -> float:
    """The CPU seconds of a run, with its compiling."""
    with tempfile.TemporaryDirectory() as cache:
        Path("run.h5").unlink(missing_ok=True)
        return timed("env", f"XDG_CACHE_HOME={cache}", MCSWEEP, "run", *flags, "-o", "run.h5").cpu


def bench_default_run() -> Iterator[Row]:
    rates, waits, unconverged = {}, {}, 0
    for folder in posteriordb("reference.csv"):
        theirs = cmdstan_nuts(folder, "num_chains=4").cpu
        their_ess, converged = ess_and_verdict(folder, *sorted(Path().glob("chain_*.csv")))
        run(*flags_for(folder), "--warmup", 1, "--draws", 1)
        ours = run(*flags_for(folder)).cpu
        our_ess, we_converged = ess_and_verdict(folder, "run.h5")
        rates[folder.name] = our_ess / ours / (their_ess / theirs)
        unconverged += not we_converged
        if converged and we_converged and theirs > 10:
            waits[folder.name] = theirs / uncached(*flags_for(folder))
    yield Row(f"ESS per CPU second of the default run, geometric mean of {len(rates)} programs",
              geometric_mean(rates.values()), "x CmdStan", f"least: {listed(rates)}", at_least=20)
    yield Row("those that do not converge", unconverged, "programs", at_most=2)
    if waits:
        yield Row(f"from source to a converged verdict, of the {len(waits)} that take CmdStan over "
                  "10 s without compiling", geometric_mean(waits.values()), "x sooner",
                  f"least: {listed(waits)}", at_least=4)


def bench_first_draw() -> Iterator[Row]:
    seconds = {folder.name: uncached(*flags_for(folder), "--warmup", 0, "--draws", 1,
                                     "--sampler", "nuts", "--step-size", 0.001, "--max-depth", 1)
               for folder in posteriordb()}
    slowest = max(seconds, key=seconds.__getitem__)
    yield Row(f"from source to first draw, median of {len(seconds)} programs",
              median(seconds.values()), "s", at_most=2)
    yield Row("the longest of those", seconds[slowest], "s", slowest.split("-")[1], at_most=6)


def bench_many_rows() -> Iterator[Row]:
    use_cmdstan()
    costs = []
    for rows in (100_000, 1_000_000):
        rng = random.Random(1)
        data = {"N": rows, "dist": [rng.uniform(0, 300) for _ in range(rows)],
                "switched": [rng.randrange(2) for _ in range(rows)]}
        Path("data.json").write_text(json.dumps(data))
        flags = ["--model", shared("stan", "posteriordb", "wells_data-wells_dist", "model.stan"),
                 "--data", "data.json", "--warmup", 0, "--draws", 20, "--step-size", 1e-7,
                 "--sampler", "nuts", "--max-depth", 2]
        costs.append(min((run(*flags) for _ in range(2)), key=lambda timing: timing.cpu))
    few, many = costs
    yield Row("time for a million rows", many.cpu / few.cpu, "x that for 100,000",
              f"{many.cpu:.2g} s in {many.peak_bytes / 1e6:.0f} MB, against "
              f"{few.peak_bytes / 1e6:.0f} MB", at_most=12)
