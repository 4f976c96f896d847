"""A likelihood that changes behind its source is noticed, and the run that it made is kept."""

from pathlib import Path

import h5py
import pytest

from running import files
from support import assert_same_draws, complaint, mcsweep, simd_variants

MODEL = """
#include <mcsweep/model.h>
#include <stdio.h>
#include <stdlib.h>
struct data { double centre, noise; };
struct parameters { REAL x; };
static void setup(struct mc_setup *s, struct data *d)
{
    FILE *file = fopen("centre.txt", "r");
    if (fscanf(file, "%lf %lf", &d->centre, &d->noise) < 1)
        abort();
    fclose(file);
    mc_parameter(s, x);
}
static REAL density(const struct data *d, const struct parameters *p)
{
    return -0.5 * (p->x - d->centre) * (p->x - d->centre) + (d->noise ? drand48() : 0);
}
KIND(.setup = setup, .density = density);
"""
RUN = ["run", "--model", "model.c", "--step-size", "1,3", "--chains", 4, "--threads", 1,
       "-o", "run.h5"]


def begin(pointwise, *flags, centre="1", status=0):
    real, kind = ("double", "MC_POINTWISE_MODEL") if pointwise else ("mc_real", "MC_MODEL")
    Path("model.c").write_text(MODEL.replace("REAL", real).replace("KIND", kind))
    Path("centre.txt").write_text(centre)
    mcsweep(*RUN, *flags, status=status)


def test_a_lane_model_must_give_the_same_bits():
    begin(False)
    Path("centre.txt").write_text("1.000000000001")
    before = Path("run.h5").read_bytes()
    for flags in [], ["--draws", 20_000]:
        assert "another log density" in complaint(*RUN, *flags)
    for number in 1, 2:
        assert f"kept as run.h5.old{number}" in mcsweep(*RUN, "--force").stderr
        assert "already finished" in mcsweep(*RUN, "--force").stderr
        Path("centre.txt").write_text("1")
    assert Path("run.h5.old1").read_bytes() == before
    assert_same_draws("run.h5", "run.h5.old1")


def test_other_models_may_round_otherwise():
    begin(True)
    Path("centre.txt").write_text("1.000000000001")
    assert "already finished" in mcsweep(*RUN).stderr
    Path("centre.txt").write_text("1.000001")
    assert "another log density" in complaint(*RUN)


@pytest.mark.slow
def test_a_noisy_density_is_not_taken_for_a_changed_one():
    begin(True, centre="1 1")
    assert "cannot be detected" in mcsweep(*RUN).stderr


@pytest.mark.parametrize("ranks", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_an_unfinished_run_that_was_set_aside_can_be_continued(ranks):
    long = ["--thin", "1e7", "--max-time", "0.05s"]
    begin(False, *long, status=75)
    Path("centre.txt").write_text("2")
    mcsweep(*RUN, *long, "--force", ranks=ranks, status=75)
    assert files()[2:] == ["run.h5.old1.partial", "run.h5.partial"]
    Path("centre.txt").write_text("1")
    assert "continuing" in mcsweep(*RUN[:-2], *long, "-o", "run.h5.old1", status=75).stderr


def test_only_a_run_that_nobody_asked_to_replace_is_kept():
    run = ["run", "--step-size", 1, "--draws", 10, "--force", "-o", "run.h5"]
    mcsweep(*run, "--seed", 5)
    mcsweep(*run)
    assert files() == ["run.h5"]
    with h5py.File("run.h5", "r+") as file:
        file.attrs.modify("sampler_version", file.attrs["sampler_version"] + 1)
    mcsweep(*run)
    assert files() == ["run.h5", "run.h5.old1"]


@pytest.mark.slow
def test_no_sampler_takes_its_own_states_for_changed():
    for sampler in complaint("run", "--sampler", "?").split("one of ")[1].strip().split(", "):
        run = ["run", "--model", "funnel", "--sampler", sampler, "--step-size", "auto",
               "--chains", 8, "--warmup", 3000, "--draws", 50, "--threads", 1, "--max-time",
               "0.002s", "-o", f"{sampler}.h5"]
        for variant in simd_variants() * 4:
            result = mcsweep(*run, "--simd", variant, status=None)
            assert result.returncode in (0, 75) and "log density" not in result.stderr, sampler
