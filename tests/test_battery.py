"""No sampler is converged and wrong on a hard target, and easy targets raise no false alarm."""

from pathlib import Path

import pytest

from hard_targets import HARD, errors
from reducing import Verdict
from support import mcsweep
from targets import BUILT_IN, listed

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

# Without a count, rjmcmc has nothing to jump between.
SAMPLERS = [name for name in listed("Samplers") if name not in ("auto", "rjmcmc")]
WAYS = {name: ["--sampler", name] for name in SAMPLERS} | {
    "rwm": ["--step-size", "0.03:30:4"],
    "rwm after a pilot": ["--pilot", "auto", "--step-size", "1,2"],
}


def converged_rows(model, flags):
    """Of the variables table. A refusal to run claims nothing."""
    words = "run", "--model", model, *flags, "--threads", 1, "-o", "run.h5", "--force"
    result = mcsweep(*words, "--format", "json", status=None)
    if result.returncode:
        assert result.returncode in (1, 2) and result.stderr, result.stderr
        return []
    verdict = Verdict(printed=result.stdout)
    rows = verdict.variables.groupby("step_size", dropna=False)
    return [table for (_, table), converged in zip(rows, verdict.curve.converged) if converged]


@pytest.mark.parametrize("name", HARD)
def test_a_hard_target_is_right_or_not_converged(name, record_property):
    target, wrong = HARD[name], []
    model = target.save()
    for way, flags in WAYS.items():
        tables = converged_rows(model, flags)
        record_property(f"hard targets that converge with {way}", bool(tables))
        if target.improper and tables:
            wrong.append((way, "improper"))
        for table in tables:
            for (_, row), marginal in zip(table.iterrows(), target.marginals):
                found = errors(row, marginal) if marginal else {}
                wrong += [(way, row.variable, what, error) for what, error in found.items()
                          if not abs(error) <= 6]
    assert not wrong


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("model", ["normal", "linreg", "beta"])
def test_an_easy_target_converges(sampler, model):
    flags = WAYS[sampler] if sampler != "rwm" else ["--step-size", "auto"]
    for seed in range(1, 4):
        verdict = Verdict("run", *BUILT_IN[model].flags, *flags, "--seed", seed, "--threads", 1,
                          "-o", "run.h5", "--force")
        assert verdict.converged, verdict.text


def test_ten_thousand_normals_converge_under_nuts():
    verdict = Verdict("run", "--model", "normal", "--set", "dim=10000", "--sampler", "nuts",
                      "-o", "run.h5")
    Path("run.h5").unlink()  # 5 GB
    assert verdict.converged, verdict.text
