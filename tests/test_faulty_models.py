"""Mistakes in a user's model are named by `check`, and those that spoil draws by `run` too."""

import re
from pathlib import Path

import pytest
from support import ROOT, complaint, mcsweep

FAULTY = ROOT / "tests/models/faulty.c"
FAULTS = re.findall(r"(?m)^    ([A-Z_]+),$", FAULTY.read_text())


def flags(fault):
    return ["--model", FAULTY, f"--set=fault={FAULTS.index(fault)}", "--draws", 10, "--threads", 2]


def test_a_sound_model_passes():
    result = mcsweep("check", *flags("NONE"))
    assert "gradient agrees" in result.stdout and "2 threads" in result.stdout


@pytest.mark.parametrize("fault, cause", [
    ("WRONG_SCALAR", "wrong in a:"),
    ("WRONG_ELEMENT", "wrong in b[3]:"),
    ("WRONG_IN_ORDERED", "wrong in cuts[2]:"),
    ("WRONG_IN_SIMPLEX", "wrong in shares[2]:"),
    ("SLIGHTLY_WRONG", "wrong in b[3]:"),
    ("WRONG_ON_ONE_SIDE", "wrong in b[3]:"),
    ("PRIOR_FORGOTTEN", "wrong in b[3]:"),
    ("NAN_SLOPE", "wrong in a:"),
    ("DERIVED_UNSET", "twice is NaN"),
])
def test_check_names_the_fault(fault, cause):
    assert cause in complaint("check", *flags(fault))


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize("fault, cause", [
    ("TWO_DENSITIES", "the same log density"),
    ("FIRST_LANE", "affect each other"),
    ("ONE_LANE_SET", "mc_splat"),
    ("BRANCH_ON_ANY", "affect each other"),
    ("COUNTS_CALLS", "vary between calls"),
    ("STALE_SCRATCH", "scratch"),
    ("UNDECLARED", "the field after a"),
    ("DECLARED_TWICE", "a is declared twice"),
    ("EMPTY_BOUNDS", "lower bound of a"),
    ("START_OUTSIDE", "start range of a"),
    ("TOO_LONG", "b must have from 0 to"),
])
def test_no_draws_come_from_a_broken_model(command, fault, cause):
    assert cause in complaint(command, *flags(fault))
    assert not list(Path().iterdir())


@pytest.mark.parametrize("fault, cause", [
    ("PAST_PARAMETER", "index 3 of b, which has 3 elements"),
    ("PAST_DERIVATIVE", ".gradient uses index 3 of cuts"),
    ("PAST_SCRATCH", "index 1 of work"),
    ("PAST_DERIVED", ".derive uses index 0 of none"),
    ("PAST_DATA", "index 1 of fault"),
    ("BEFORE_ALLOCATION", "index -1 of an array from mc_allocate"),
    ("NULL_DATA", "set every field of struct data"),
])
def test_an_index_out_of_range_is_named(fault, cause):
    assert cause in complaint("run", *flags(fault))


@pytest.mark.parametrize("fault", ["NONE", "WRONG_ELEMENT"])
def test_a_run_tells_of_a_wrong_gradient(fault):
    messages = mcsweep("run", *flags(fault), "--sampler", "mala", "--warmup", 0).stderr
    assert ("gradient disagrees" in messages) == (fault != "NONE")


@pytest.mark.parametrize("fault", ["STATIC_MEMORY", "ALLOCATED_MEMORY"])
def test_a_model_that_writes_to_shared_memory_gets_one_thread(fault):
    messages = mcsweep("run", *flags(fault)).stderr
    assert "x 1 thread," in messages and "mc_scratch" in messages


SMALL = """
#include <mcsweep/model.h>
struct data {};
struct parameters { %s; };
static void setup(struct mc_setup *s, struct data *d) { %s; }
static mc_real density(const struct data *d, const struct parameters *p) { return %s; }
MC_MODEL(.setup = setup, .density = density);
"""


@pytest.mark.slow
@pytest.mark.parametrize("fields, setup, density, cause", [
    ("mc_real draw", "mc_parameter(s, draw)", "-p->draw * p->draw", "cannot be called 'draw'"),
    ("double x", "mc_parameter(s, x)", "mc_splat(p->x)", "must be of type mc_real"),
    ("mc_real x; int k", "mc_parameter(s, x); mc_parameter(s, k)", "p->x", "add .integer = true"),
    ("mc_real *L", "mc_parameter_matrix(s, L, 2, 3, .cholesky_correlation = true)", "p->L[0]",
     "must be a square matrix"),
    ("mc_real *x", "mc_parameter_vector(s, x, 1)", "p->x[0] *= -p->x[0]", "writes to its param"),
])
def test_misused_parameters(fields, setup, density, cause):
    Path("model.c").write_text(SMALL % (fields, setup, density))
    assert cause in complaint("run", "--model", "model.c")
