"""Pilots, and giving back what a run wrote: its last draws and its covariance."""

import json
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from hard_targets import HARD, Hard
from running import files, started, wait_until
from support import ROOT, arrays, assert_same_draws, complaint, mcsweep, table

slow = pytest.mark.slow
SHAPE = np.array([[1, 0.9], [0.9, 1]])
SMALL = ["--chains", 8, "--warmup", 200, "--draws", 500]
LINE = ["--model", "linreg", "--set", "x=1,2,3,4,5,6,7,8,9", "--set", "y=2,1,4,3,6,5,9,7,9"]


def mixture(weights, means):
    Path("modes.json").write_text(json.dumps(
        {"weights": weights, "means": means, "covariances": [SHAPE.tolist()] * len(means)}))
    return ["--data", "modes.json"]


def covariance(path="run.h5"):
    """The pilot's, within modes."""
    entries = arrays(path, ["pilot"])["pilot/cholesky"]
    factor = np.zeros((int((2 * len(entries)) ** 0.5),) * 2)
    factor[np.tril_indices(len(factor))] = entries
    return factor @ factor.T


def attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]


def test_every_mode_is_kept_and_the_covariance_is_that_within_them():
    means = np.array([[10, 10], [-10, -10], [30, -30]])
    model = mixture([0.69, 0.3, 0.01], means.tolist())
    mcsweep("run", *model, "--pilot=auto", "--step-size=1.7", "--chains=600", "--warmup=0",
            "--draws=4", "-o", "run.h5")
    assert files() == ["modes.json", "run.h5"]
    stored = arrays("run.h5", ["pilot", "chain_stats"])
    assert stored["pilot/mode_weight"] == pytest.approx([0.69, 0.3, 0.01], rel=0.2)
    assert covariance() == pytest.approx(SHAPE, rel=0.05)
    offsets = stored["chain_stats/start"][0].reshape(-1, 3, 2) - means
    # Three in four get noise of 1.5 sd. The standard error is 0.05.
    assert offsets.std(axis=(0, 1)) == pytest.approx(np.sqrt(1 + 0.75 * 1.5 ** 2), abs=0.2)


def test_a_mode_of_the_pilot_that_no_chain_visits_is_a_failure():
    run = ["run", *mixture([0.7, 0.3], [[10, 10], [-10, -10]]), "--step-size=1.7", "--chains=4"]
    mcsweep(*run, "--pilot-only", "-o", "pilot.h5")
    mcsweep("run", *LINE, *SMALL, "-o", "other.h5")
    assert "no draws of x[1]" in complaint(*run, "--pilot", "other.h5")
    text = mcsweep(*run, "--pilot", "pilot.h5", "--init", "10,10", "-o", "run.h5").stdout
    assert "never visit 1 of the modes" in text
    assert table("curve", "run.h5").rhat_max[0] < 1.01
    mcsweep("reduce", "run.h5", "--require-converged", status=3)


@slow
@pytest.mark.parametrize("light, modes", [(1e-30, 1), (0.02, 2)])
def test_trapped_chains_are_weighed_by_mass_and_not_by_number(light, modes):
    model = mixture([1 - light, light], [[30, 30], [-30, -30]])
    mcsweep("run", *model, "--step-size=1", "--init=[[30,30],[-30,-30],[-30,-30]]", "--chains=9",
            "-o", "pilot.h5")
    mcsweep("run", *model, "--pilot=pilot.h5", "--step-size=1", *SMALL, "-o", "run.h5")
    weights = arrays("run.h5", ["pilot"])["pilot/mode_weight"]
    assert weights == pytest.approx([1 - light, light][:modes], rel=0.3)


def ridges_and_blob(pairs, width):
    """Half of the mass in each, so the mean of x[1] is 0."""
    return Hard(f"""
        mc_real blob = mc_normal_lpdf(x[0], -1, .01), ridges = mc_normal_lpdf(x[0], 1, .01);
        for (int i = 1; i < {2 * pairs}; i += 2) {{
            blob += mc_normal_lpdf(x[i], 0, .3) + mc_normal_lpdf(x[i + 1], 0, .3);
            ridges += mc_normal_lpdf(x[i], 0, 1) + mc_normal_lpdf(x[i + 1], x[i] * x[i], {width});
        }}
        return mc_log_sum_exp(blob, ridges);""", (2 * pairs + 1) * [None]).save()


@slow
def test_brief_visits_to_a_curved_mode_do_not_pass():
    result = mcsweep("run", "--model", ridges_and_blob(4, 0.02), "--chains=16", "--pilot=auto",
                     "--require-converged", "-o", "run.h5", status=None)
    assert result.returncode == 3 or "missed a mode" in result.stderr


@slow
def test_a_curved_mode_that_its_normal_overrates_puts_no_other_out():
    run = ["run", "--model", ridges_and_blob(4, 0.02), "--chains=16", "--sampler=nuts"]
    mcsweep(*run, "--init=[[1,0,0,0,0,0,0,0,0],[-1,0,0,0,0,0,0,0,0]]", "--warmup=300",
            "--draws=300", "-o", "pilot.h5")
    mcsweep(*run, "--pilot=pilot.h5", "--warmup=0", "--draws=4", "--max-depth=1", "-o", "run.h5")
    assert arrays("run.h5", ["pilot"])["pilot/mode_mean"][:, 0].min() < 0


@slow
def test_no_chain_need_return_to_a_light_mode_that_it_has_left():
    model = mixture([0.995, 0.005], [[6, -6], [-6, 6]])
    mcsweep("run", *model, "--step-size=1", "--init=[[6,-6],[-6,6]]", "--chains=8",
            "-o", "pilot.h5")
    text = mcsweep("run", *model, "--pilot=pilot.h5", "--step-size=30", "--chains=4",
                   "--warmup=200000", "--draws=20", "-o", "run.h5").stdout
    visits = arrays("run.h5", ["chain_stats"])["chain_stats/pilot_visits"]
    assert not visits[..., 1].any() and "never visit" not in text


def test_no_run_begins_from_chains_that_left_a_heavy_mode():
    run = ["run", "--model", HARD["heavy banana and a blob"].save(), "--sampler=nuts"]
    assert "never visit" in " ".join(mcsweep(*run, "-o", "first.h5").stdout.split())
    for flag in "--pilot", "--init":
        assert "missed a mode" in complaint(*run, flag, "first.h5", "-o", "run.h5")


def test_a_run_that_stood_still_on_a_narrow_peak_is_no_pilot():
    run = ["run", "--set=weights=[0.5,0.5]", "--set=means=[[0,0],[9,9]]", "--step-size=1.7",
           "--set=covariances=[[[1,0],[0,1]],[[1e-6,0],[0,1e-6]]]", *SMALL]
    mcsweep(*run, "--init=[[0,0],[0,0],[0,0],[9,9]]", "-o", "pilot.h5")
    assert "stood still" in complaint(*run, "--pilot=pilot.h5", "-o", "run.h5")


@slow
@pytest.mark.parametrize("model", [["beta"], ["funnel"], ["student_t", "--set=nu=2"],
                                   ["normal", "--set=dim=300"]], ids=lambda model: model[0])
def test_one_mode_is_not_split(model):
    assert "found 1 mode" in mcsweep("run", "--model", *model, "--pilot=auto", *SMALL).stderr


@slow
def test_the_pilot_is_the_same_for_any_layout_seed_grid_and_shard():
    run = ["run", "--pilot=auto", *SMALL]
    mcsweep(*run, "--step-size=1,2", "--threads=1", "-o", "whole.h5")
    mcsweep(*run, "--step-size=1,2", "--shard=1/2", "--simd=portable", "-o", "1.h5", ranks=2)
    mcsweep(*run, "--pilot-only", "-o", "pilot.h5")
    mcsweep("run", "--pilot=pilot.h5", *SMALL, "--step-size=1,2", "--shard=2/2", "-o", "2.h5")
    mcsweep("extract", "1.h5", "2.h5", "-o", "joined.h5")
    assert_same_draws("joined.h5", "whole.h5")
    mcsweep(*run, "--step-size=3", "--seed=9", "-o", "other.h5")
    assert attribute("other.h5", "identity") == attribute("whole.h5", "identity")
    mcsweep("run", *SMALL, "--step-size=3", "-o", "plain.h5")
    assert attribute("plain.h5", "identity") != attribute("whole.h5", "identity")
    assert "pilot none, not auto" in complaint(*run, "--step-size=3", "-o", "plain.h5")


@slow
def test_continuing_needs_neither_the_pilots_file_nor_its_run():
    mcsweep("run", *LINE, "--sampler=nuts", *SMALL, "-o", "pilot.h5")
    run = ["run", *LINE, "--pilot=pilot.h5", "--step-size=1,2", "--keep=best", *SMALL[:4]]
    mcsweep(*run, "--draws=100", "-o", "run.h5")
    mcsweep(*run, "--draws=300", "-o", "whole.h5")
    Path("pilot.h5").unlink()
    mcsweep(*run, "--draws=300", "-o", "run.h5")
    assert_same_draws("run.h5", "whole.h5")
    mcsweep("report", "run.h5")
    assert "pilot.h5" in complaint(*run, "-o", "new.h5")


@slow
@pytest.mark.unsanitized
def test_a_kill_during_or_after_the_pilot_changes_nothing():
    run = ["run", ROOT / "configs/logistic.yaml", "--pilot=auto", "--warmup=100", "--draws=30000",
           "--checkpoint-every=0.01s"]
    for awaited in ("run.h5.partial.pilot.partial", "run.h5.partial"):
        with started(*run, "-o", "run.h5") as process:
            wait_until(Path(awaited).exists)
            process.send_signal(signal.SIGKILL)
        assert ("pilot" in mcsweep("status", "run.h5").stdout) == ("pilot" in awaited)
    assert "pilot:" not in mcsweep(*run, "-o", "run.h5").stderr
    assert files() == ["run.h5"]
    mcsweep(*run, "-o", "unbroken.h5")
    assert_same_draws("run.h5", "unbroken.h5")


@slow
@pytest.mark.parametrize("sampler", ["adaptive", "independence", "jump", "mala", "hmc", "nuts"])
def test_a_short_warm_up_is_enough_after_a_pilot(sampler):
    run = ["run", "--model=normal", "--set=dim=6", "--set=rho=0.99", "--set=sd=[1,1,9,9,99,99]",
           f"--sampler={sampler}", "--chains=16", "--draws=4000", "--require-converged"]
    mcsweep(*run, "-o", "long.h5")
    mcsweep(*run, "--pilot=long.h5", "--warmup=100", "-o", "short.h5")
    short, long = (table("curve", name).ess_per_eval[0] for name in ("short.h5", "long.h5"))
    assert short > 0.75 * long


@slow
@pytest.mark.unsanitized
def test_a_sweep_of_an_orbit_peaks_near_the_classic_acceptance():
    mcsweep("run", ROOT / "configs/orbit.yaml", "--chains=32", "--pilot=auto",
            "--step-size=0.3:3:7", "--warmup=500", "--require-converged", "-o", "run.h5")
    curve = table("curve", "run.h5")
    assert 0.2 < curve.acceptance[curve.ess_per_eval.idxmax()] < 0.35


def test_init_takes_the_last_draws_of_the_best_step_size():
    mcsweep("run", *LINE, "--step-size=1e-4,0.2", *SMALL, "-o", "first.h5")
    mcsweep("run", *LINE, "--init=first.h5", "--step-size=1", *SMALL, "-o", "run.h5")
    last = [values[1, :, -1] for values in arrays("first.h5", ["posterior"]).values()]
    starts = arrays("run.h5", ["chain_stats"])["chain_stats/start"][0]
    assert np.sort(starts) == pytest.approx(np.sort(np.column_stack(last)))


BOUNDED = """
parameters = {"s": {"lower": 0}, "p": {"size": 2, "simplex": True}, "m": {}}
def log_prob(t):
    return -(t[0] - 50) ** 2 / 2 - (t[1] - 0.2) ** 2 * 5000 - t[3] ** 2 / 2
"""


@slow
@pytest.mark.parametrize("init", [["--init=50,0.2,0.8,0"], []])
def test_a_covariance_with_names_is_converted(init):
    Path("fit.py").write_text(BOUNDED)
    declared = np.diag([4, 9, 1e-4, 1e-4, 1.0])
    declared[2, 3] = declared[3, 2] = -1e-4
    declared[0, 4] = declared[4, 0] = 1
    np.savetxt("fit.covmat", declared, header="m other p_1 p_2 s")
    run = ["run", "--model=fit.py", "--step-size=1", *SMALL, *init, "-o", "run.h5"]
    assert "--pilot" in complaint(*run, "--proposal-scale=fit.covmat")
    mcsweep(*run, "--pilot=fit.covmat")
    expected = [[1 / 2500, 0, 1 / 50], [0, 1e-4 / 0.16 ** 2, 0], [1 / 50, 0, 4]]
    assert covariance() == pytest.approx(np.array(expected), rel=1e-6 if init else 0.03, abs=1e-12)


def test_our_own_table_can_be_given_back():
    run = ["run", "--model=normal", "--set=dim=2", "--set=rho=0.9", *SMALL]
    printing = ["--table=covariance", "--format=csv"]
    Path("all.csv").write_text(mcsweep(*run, "--step-size=0.5,1", *printing).stdout)
    assert "--step-size best" in complaint(*run, "--pilot=all.csv", "-o", "run.h5")
    Path("best.csv").write_text(mcsweep("reduce", "normal.h5", "--step-size=1", *printing).stdout)
    mcsweep(*run, "--step-size=1", "--pilot=best.csv", "-o", "run.h5")
    printed = table("covariance", "normal.h5", "--step-size=1").covariance.to_numpy()
    assert covariance().ravel() == pytest.approx(printed, rel=1e-9)
    mcsweep(*run, "--step-size=1", "--proposal-scale=best.csv", "-o", "scaled.h5")
    assert arrays("scaled.h5")["posterior/x"] == pytest.approx(arrays("run.h5")["posterior/x"])
