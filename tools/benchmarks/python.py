"""Python models at the default settings: beside emcee and a plain loop, and on two cores."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .harness import CPUS, PEERS, Row, Timing, Unavailable, least, run, timed
from .samplers import read

PRELUDE = """
import numpy as np
DIM, vectorized = {dim}, {vectorized}
parameters = {{"x": {{"size": DIM}}}}
rng = np.random.default_rng(1)
BEST = np.linspace(-0.5, 0.5, DIM)
"""
NORMAL = """
sd = np.geomspace(0.1, 10, DIM)
lag = abs(np.subtract.outer(range(DIM), range(DIM)))
precision = np.linalg.inv(0.9 ** lag * np.outer(sd, sd))
def log_prob(x):
    away = x - BEST
    return -0.5 * (away @ precision * away).sum(axis=-1)
"""
LOGISTIC = """
X = 0.7 * (rng.normal(size=(DIM, 200)) + rng.normal(size=200))
X *= np.where(rng.logistic(size=200) < BEST @ X, -1, 1)
def log_prob(x):
    return -np.logaddexp(0, x @ X).sum(axis=-1) - (x * x).sum(axis=-1) / 12.5
"""
COUNTED = """
import atexit
uncounted, calls = log_prob, 0
def log_prob(x):
    global calls
    calls += 1
    return uncounted(x)
atexit.register(lambda: open("calls", "w").write(str(calls)))
"""
# Walkers and steps: at least 50 autocorrelation times, as emcee asks for.
EMCEE_SIZES = {2: (32, 3000), 7: (32, 6000), 20: (48, 20000)}


def write_model(text: str, dim: int, vectorized: bool = False) -> None:
    os.environ |= {"MCSWEEP_PYTHON": sys.executable, "OPENBLAS_NUM_THREADS": "1"}
    Path("fit.py").write_text(PRELUDE.format(dim=dim, vectorized=vectorized) + text)


def fit(*flags: object, cpus: list[int] | None = None) -> Timing:
    return run("--model", "fit.py", *flags, cpus=cpus)


def least_ess(draws: Any) -> float:
    """By emcee's estimator, for both. `draws` is (draw, chain, parameter)."""
    from emcee.autocorr import integrated_time

    return float(draws[..., 0].size / integrated_time(draws, tol=0).max())


def beside_emcee(name: str, text: str) -> Iterator[Row]:
    """Whole processes. emcee starts at the mode, and a tenth of its steps are discarded."""
    import numpy as np

    for dim, (walkers, steps) in EMCEE_SIZES.items():
        for vectorized in (False, True):
            write_model(text, dim, vectorized)
            seconds = fit("--require-converged").cpu
            ours = least_ess(read("posterior/x").swapaxes(0, 1)) / seconds
            seconds = timed(sys.executable, PEERS / "emcee_run.py", "fit.py", walkers, steps,
                            "chain.npy").cpu
            theirs = least_ess(np.load("chain.npy")[steps // 10:]) / seconds
            yield Row(f"{name} in Python, {dim} parameters{', vectorized' * vectorized}: "
                      "ESS per CPU second", ours / theirs, "x emcee",
                      f"{ours:.0f} against {theirs:.0f}", at_least=4)


def bench_emcee_normal() -> Iterator[Row]:
    return beside_emcee("correlated normal", NORMAL)


def bench_emcee_logistic() -> Iterator[Row]:
    return beside_emcee("logistic regression", LOGISTIC)


def bench_overhead() -> Iterator[Row]:
    """All that the run does is charged to its calls: sampling, writing and reducing too."""
    for dim in EMCEE_SIZES:
        write_model(NORMAL + COUNTED, dim)
        ours = least(lambda: fit("--draws", 20000).cpu)
        calls = int(Path("calls").read_text())
        loop = ("import fit\npoint = fit.BEST + 1\n"
                f"for _ in range({calls}): fit.log_prob(point)")
        plain = least(lambda: timed(sys.executable, "-c", loop).cpu)
        yield Row(f"a call of Python with {dim} parameters", 1e6 * (ours - plain) / calls,
                  "µs above a plain loop", f"which takes {1e6 * plain / calls:.1f}", at_most=2)


def bench_cores() -> Iterator[Row]:
    if len(CPUS) < 2:
        raise Unavailable("needs two cores")
    write_model(LOGISTIC.replace("200", "2000"), 7)
    one, two = (least(lambda: fit(cpus=CPUS[:count]).wall, 2) for count in (1, 2))
    yield Row("a Python model on two cores", one / two, "x one core",
              f"{two:.1f} s against {one:.1f}", at_least=1.8)
