"""The evidence by smc, beside dynesty's at equal error."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .harness import PEERS, Row, run, table, timed

CHAINS, COUNTED_CHAINS = 32, 4
# Two unit normals at -5 and 5 in every coordinate, under a uniform prior on (-15, 15).
LANES = """
#include <mcsweep/model.h>
struct data { int unused; };
struct parameters { mc_real *x; };
static void setup(struct mc_setup *s, struct data *d)
{
    mc_parameter_vector(s, x, DIM, .lower = -15, .upper = 15);
}
static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real low = {0}, high = {0};
    for (int i = 0; i < DIM; i++) {
        low += mc_normal_lpdf(p->x[i], -5, 1);
        high += mc_normal_lpdf(p->x[i], 5, 1);
    }
    return mc_log_sum_exp(log(0.3) + low, log(0.7) + high) - DIM * log(30);
}
MC_MODEL(.setup = setup, .density = density);
"""
PYTHON = """
import atexit
import numpy as np
parameters = {"x": {"size": DIM, "lower": -15, "upper": 15}}
CONSTANT, WEIGHTS = -DIM * np.log(2 * np.pi) / 2, np.log([0.3, 0.7])
LOG_PRIOR, calls = -DIM * np.log(30), 0
def log_likelihood(x):
    global calls
    calls += 1
    low, high = x + 5, x - 5
    return CONSTANT + np.logaddexp(WEIGHTS[0] - low @ low / 2, WEIGHTS[1] - high @ high / 2)
def log_prob(x):
    return log_likelihood(x) + LOG_PRIOR
def prior_transform(u):
    return 30 * u - 15
atexit.register(lambda: open("calls", "w").write(str(calls)))
"""


def calls() -> int:
    return int(Path("calls").read_text())


def bench_dynesty() -> Iterator[Row]:
    """For both, the work grows with the inverse square of the error."""
    os.environ |= {"MCSWEEP_PYTHON": sys.executable, "OPENBLAS_NUM_THREADS": "1"}
    for dim in (2, 10):
        Path("modes.c").write_text(LANES.replace("DIM", str(dim)))
        Path("modes.py").write_text(PYTHON.replace("DIM", str(dim)))
        exact, name = -dim * math.log(30), f"evidence of two far modes in {dim} dimensions"
        printed = timed(sys.executable, PEERS / "dynesty_run.py", "modes.py").stdout
        their_seconds, theirs, their_error = map(float, printed.split())
        their_calls = calls()
        peer = f"dynesty off by {theirs - exact:.2f} ± {their_error:.2f}"

        run("--model", "modes.c", "--chains", 1, "--draws", 1)  # compiles it
        flags = "--sampler", "smc", "--draws", 1000
        seconds = run("--model", "modes.c", *flags, "--chains", CHAINS).cpu
        curve = table("curve", "run.h5")[0]
        ours, error = float(curve["log_evidence"]), float(curve["log_evidence_se"])
        equal = (their_error / error) ** 2
        yield Row(f"{name}: CPU time on lanes, at equal error", their_seconds / seconds * equal,
                  "x less than dynesty", f"off by {ours - exact:.3f} ± {error:.3f} in "
                  f"{seconds:.2f} s; {peer} in {their_seconds:.1f} s", at_least=10)
        # The same model in Python counts its calls.
        run("--model", "modes.py", *flags, "--chains", COUNTED_CHAINS)
        evaluations = calls() * CHAINS // COUNTED_CHAINS
        yield Row(f"{name}: evaluations, at equal error", their_calls / evaluations * equal,
                  "x fewer than dynesty", f"{evaluations:,} and {their_calls:,}, at those errors")
