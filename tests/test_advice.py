"""Doing what a failed run says leads to a right, converged result, or to a changed model."""

import shlex

import numpy as np
import pytest
from scipy import stats

from hard_targets import HARD, Hard, errors, modes, normal
from reducing import Verdict
from support import mcsweep

TRAP = Hard("mc_log_sum_exp(mc_normal_lpdf(x[0], 1, 0.05), mc_normal_lpdf(x[0], -1, 0.05) - 100)",
            [stats.norm(1, 0.05)])

# The target, the first flags, words of the first advice, and whether a setting can cure it.
FAILURES = {
    "too few draws": (normal(0, 1), "--sampler nuts --draws 40", "needs about", True),
    "steps too long": (normal(0, 1e-4), "--sampler rwm", "steps are too long", True),
    "steps too short": (normal(0, 1e4), "--sampler rwm", "steps are too short", True),
    "unlike scales": (HARD["unlike scales"], "--step-size 1e-8:1:9", "--pilot auto", True),
    "a ridge": (HARD["ridge"], "--step-size 1e-6:1:7", "--pilot auto", True),
    "a trap": (TRAP, "--sampler adaptive", "trapped 100 below", True),
    "separate modes": (HARD["switching labels"], "--sampler nuts", "separate modes", True),
    "a mode that tuning hides": (HARD["two boxes"], "--sampler adaptive", "separate modes", True),
    "a missed mode in a sweep": (modes([0.5, 0.5], [[0], [300]], [1, 1], ".start = {-5, 305}"),
                                 "--step-size 1,2.4,4", "separate modes", True),
    "slow coordinates": (HARD["ridge"], "--sampler gibbs", "--sampler nuts", True),
    "short superchains": (normal(30, 1), "--step-size 0.3 --superchains 16 --chains 2048 "
                          "--warmup 150 --draws 20", "--warmup", True),
    "divergences": (HARD["banana"], "--sampler nuts --target-acceptance 0.5",
                    "--target-acceptance 0.99", True),
    "a funnel": (HARD["funnel"], "--sampler nuts --chains 8", "Reparameterise", False),
    "an improper prior": (HARD["1/x at 0"], "--sampler adaptive", "proper prior", False),
    "no identification": (HARD["unidentified sum"], "--sampler adaptive --chains 8", "", False),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[] if name in ("too few draws", "a trap") else pytest.mark.slow)
    for name in FAILURES])
def test_following_the_advice(name):
    target, flags, words, curable = FAILURES[name]
    verdict = Verdict("run", "--model", target.save("my model.c"), *flags.split())
    assert not verdict.converged and words in verdict.text
    for _ in range(2):
        if verdict.next_command and not verdict.converged:
            verdict = Verdict(*shlex.split(verdict.next_command.replace("\\\n", ""))[1:])
    if not curable:
        assert not verdict.converged and not verdict.next_command
        assert "model must change" in verdict.text or "More draws cannot help" in verdict.text
        return
    assert verdict.converged, verdict.text
    best = verdict.variables[verdict.variables.step_size.fillna(0) == (verdict.best_step_size or 0)]
    for (_, row), marginal in zip(best.iterrows(), target.marginals):
        assert np.max(np.abs(list(errors(row, marginal).values()))) < 5


def test_the_command_is_printed_whole_and_spares_earlier_runs():
    first = "run", "--model", "normal", "--set", "sd=1e-4", "--chains", 4, "-o", "it's.h5"
    for name in "it'\\''s-2.h5", "it'\\''s-3.h5":
        command = mcsweep(*first).stdout.split("Next:\n")[1].split("\n\n")[0].strip()
        assert command.endswith(f"-o '{name}'")
        assert command == Verdict("reduce", "it's.h5").next_command
        mcsweep(*shlex.split(command.replace("\\\n", ""))[1:])
    assert not Verdict("reduce", "it's.h5", "--discard", 5).next_command
