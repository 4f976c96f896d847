"""Stan programs, the same on both sides, beside CmdStan. Compiling them at first takes minutes."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ._stan import stan_program, use_cmdstan
from .harness import Row, run, shared, timed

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


def our_step(folder: Path, chains: int, *flags: object) -> float:
    """At the point of CmdStan's last run, since a solver's work depends on it."""
    import h5py

    def measure(transitions: int) -> tuple[float, float]:
        seconds = run("--model", folder / "model.stan", "--data", folder / "data.json", "--sampler",
                      "hmc", "--leapfrog-steps", STEPS, "--step-size", STEP_SIZE, "--warmup", 0,
                      "--metric", "unit", "--chains", chains, "--draws", 1, "--thin", transitions,
                      "--init", "chain.csv", *flags).cpu
        with h5py.File("run.h5") as file:
            return seconds, file["chain_stats/evaluations"][...].sum()
    return seconds_per_step(measure)


def bench_cpp_gradient() -> Iterator[Row]:
    use_cmdstan()
    for name in ("garch-garch11", "radon_all-radon_variable_intercept_noncentered",
                 "gp_pois_regr-gp_pois_regr", "hudson_lynx_hare-lotka_volterra"):
        folder = shared("stan", "posteriordb", name)
        theirs = cmdstan_step(stan_program(folder / "model.stan", name, ()), folder)
        ours = our_step(folder, 4, *CPP)
        yield Row(f"time for a gradient of {name.split('-')[1]}, through the C++", ours / theirs,
                  "x CmdStan", f"{ours * 1e6:.3g} µs against {theirs * 1e6:.3g}", at_most=1.15)
