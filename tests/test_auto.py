"""What `sampler: auto` chooses, and the defaults that follow from the model."""

from pathlib import Path

import h5py
import pytest

from support import assert_same_draws, complaint, mcsweep

MODEL = """
#include <mcsweep/model.h>
struct data { int n; };
struct parameters { double *x; };
static void setup(struct mc_setup *s, struct data *d)
{
    d->n = (int)mc_read_real_or(s, "n", 2);
    mc_parameter_vector(s, x, d->n);
}
static double gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    double lp = 0;
    for (int i = 0; i < d->n; i++) {
        lp -= p->x[i] * p->x[i] / 2;
        if (g)
            g->x[i] = -p->x[i];
    }
    return lp;
}
static double density(const struct data *d, const struct parameters *p)
{
    return gradient(d, p, 0);
}
MC_POINTWISE_MODEL(.setup = setup, .NAME = NAME);
"""
SHORT = ["--warmup", 10, "--draws", 10]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("auto")
    for name in ("density", "gradient"):
        (folder / f"{name}.c").write_text(MODEL.replace("NAME", name))
    return {path.stem: ["--model", path, "-o", "run.h5"] for path in folder.iterdir()}


def sampler_of(*flags, **options):
    lines = mcsweep("run", *flags, *SHORT, **options).stderr.splitlines()
    with h5py.File("run.h5") as file:
        assert lines[0].startswith(f"{file.attrs['sampler']} on ")
        return file.attrs["sampler"]


@pytest.mark.parametrize("model, flags, sampler", [
    ("density", [], "jump"), ("gradient", ["--max-depth", 3], "nuts"),
    ("density", ["--set", "n=101", "--max-depth", 1], "nuts"),
    ("gradient", ["--step-size", "auto"], "rwm"), ("gradient", ["--proposal-scale", "1,2"], "rwm"),
    ("gradient", ["--shard", "1/2"], "rwm"), ("gradient", ["--keep", "best"], "rwm"),
])
def test_the_sampler_suits_the_model_and_the_settings(models, model, flags, sampler):
    assert sampler_of(*models[model], *flags) == sampler


def test_a_key_of_another_sampler_is_refused(models):
    assert "jump does not use it" in complaint("run", *models["density"], "--max-depth", 3)


def test_an_output_keeps_its_sampler_until_it_is_replaced(models):
    mcsweep("run", *models["density"], "--sampler", "rwm", "--warmup", 10, "--draws", 5)
    Path("run.h5").rename("run.h5.partial")
    assert sampler_of(*models["density"], "--force") == "rwm"
    mcsweep("run", *models["density"][:2], "--sampler", "rwm", *SHORT, "-o", "whole.h5")
    assert_same_draws("run.h5", "whole.h5")
    assert sampler_of(*models["gradient"], "--force") == "nuts"


def test_a_pointwise_model_gets_a_smaller_run_unless_its_sampler_is_named(models):
    assert "8 chains x 4000 draws, after 500" in mcsweep("run", *models["density"]).stderr
    named = mcsweep("run", *models["density"], "--sampler", "jump", "--draws", 10, "--force")
    assert "32 chains x 10 draws, after 5000" in named.stderr
