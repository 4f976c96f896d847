"""What `metric: auto` gains over a diagonal in many dimensions, and what looking costs it."""

from collections.abc import Iterator

from ._stan import use_cmdstan
from .harness import Row, run, shared
from .samplers import curve, read

CORRELATED = (
    "examples/bugs_examples-vol1-epil-epil",
    "posteriordb/Mh_data-Mh_model",
    "posteriordb/Mth_data-Mth_model",
    "posteriordb/butterfly-multi_occupancy",
    "posteriordb/irt_2pl-irt_2pl",
    "posteriordb/radon_all-radon_hierarchical_intercept_noncentered",
    "posteriordb/radon_all-radon_variable_intercept_slope_noncentered",
)
OTHERS = (
    "posteriordb/GLMM_data-GLMM1_model",
    "posteriordb/lsat_data-lsat_model",
    "posteriordb/radon_all-radon_county_intercept",
)


def efficiency(flags: list[object]) -> tuple[float, float]:
    """ESS per gradient and per CPU second. Loading the program is left out."""
    idle = min(run(*flags, "--warmup", 0, "--draws", 1, "--max-depth", 1).cpu for _ in range(2))
    seconds = run(*flags).cpu - idle
    return curve("ess_per_eval")[0], curve("ess_min")[0] / seconds


def compare(programs: tuple[str, ...], goal: float) -> Iterator[Row]:
    use_cmdstan()
    for program in programs:
        folder = shared("stan", program)
        flags: list[object] = ["--model", folder / "model.stan", "--data", folder / "data.json",
                               "--sampler", "nuts", "--chains", 8]
        diagonal = efficiency([*flags, "--metric", "diag"])
        auto = efficiency(flags)
        dim, rank = read("chain_stats/metric_scale").shape[-1], read("chain_stats/metric_rank")
        kind = f"rank {rank.mean():.0f}"
        if read("chain_stats/metric_dense").any():
            asked = efficiency([*flags, "--metric", "low_rank"])
            kind = f"dense; `low_rank` gives {asked[1] / diagonal[1]:.2f} x per second"
        yield Row(f"{program.split('-')[-1]}, {dim} parameters: ESS per second with `metric: auto`",
                  auto[1] / diagonal[1], "x `diag`",
                  f"{auto[0] / diagonal[0]:.2f} x per gradient; {kind}", at_least=goal)


def bench_correlated() -> Iterator[Row]:
    return compare(CORRELATED, 1)


def bench_others() -> Iterator[Row]:
    return compare(OTHERS, 0.9)
