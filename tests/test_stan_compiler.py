"""The compiler from Stan to lanes: against CmdStan's values and its C++, and what it declines."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stan_programs import assert_matches_cmdstan, assert_same_density, evaluate
from support import ROOT, arrays, complaint, mcsweep, shared, simd_variants, table

PROGRAMS = ROOT / "tests/stan"
LANES = ("--stan-backend", "lanes")
CPP = ("--stan-backend", "cmdstan")
CORPUS = sorted(f"{path.parent.parent.name}/{path.parent.name}"
                for path in (ROOT.parent / "shared/stan").glob("*/*/model.stan"))

DECLINED = {
    "posteriordb/one_comp_mm_elim_abs-one_comp_mm_elim_abs": "integrate_ode_bdf",
    "posteriordb/synthetic_grid_RBF_kernels-kronecker_gp": "eigenvectors_sym",
}
# For lp. The gradient may be off by 100 times as much.
TOLERANCES = {
    # The tolerances of the programs' solvers, whose errors grow over the time span.
    "posteriordb/hudson_lynx_hare-lotka_volterra": 1e-2,
    "posteriordb/soil_carbon-soil_incubation": 1e-5,
    # Its covariance has a condition number of 1e12.
    "brms/brms-gp": 1e-7,
}
# CmdStan's derivative of the normal lcdf is a fit, good to about 1e-5.
INEXACT_IN_CMDSTAN = ("brms/brms-cum_probit", "examples/basic_estimators-normal_truncated")


def evaluate_at(model, points, *flags, data="data.json"):
    np.savetxt("points.csv", points, delimiter=",", fmt="%.17g")
    if not Path(data).exists():
        Path(data).write_text("{}")
    return evaluate(model, data, "points.csv", *flags)


def program(text, **data):
    Path("model.stan").write_text(text)
    Path("data.json").write_text(json.dumps(data))
    return "model.stan"


def assert_gradient_is_the_slope(model, point, data="data.json"):
    """By central differences of the fourth order."""
    steps = 1e-4 * np.eye(len(point))
    near = [point + k * step for step in steps for k in (-2, -1, 1, 2)]
    rows = evaluate_at(model, [point, *near], *LANES, data=data)
    slopes = rows[1:, 0].reshape(-1, 4) @ [1, -8, 8, -1] / 12e-4
    assert abs(slopes - rows[0, 1:]).max() <= 1e-8 * abs(slopes).max()


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", CORPUS)
def test_public_programs_have_cmdstans_density(stanc, name):
    folder = shared("stan", name)
    model, data = folder / "model.stan", folder / "data.json"
    if name in DECLINED:
        assert DECLINED[name] in mcsweep("compile", model, "-o", "model.c", status=2).stderr
    elif name in INEXACT_IN_CMDSTAN:
        points = np.loadtxt(folder / "points.csv", delimiter=",")
        ours = evaluate_at(model, points, *LANES, data=data)
        theirs = np.loadtxt(folder / "expected.csv", delimiter=",")
        assert np.ptp(ours[:, 0] - theirs[:, 0]) <= 1e-10 * abs(theirs[:, 0]).max()
        assert_same_density(ours, theirs, 1e-6)
        assert_gradient_is_the_slope(model, points[0], data)
    else:
        assert_matches_cmdstan(folder, *LANES, tolerance=TOLERANCES.get(name, 1e-10))


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["garch-garch11", "bball_drive_event_1-hmm_drive_1"])
def test_a_run_with_no_settings_agrees_with_the_reference(stanc, name):
    folder = shared("stan/posteriordb", name)
    mcsweep("run", "--model", folder / "model.stan", "--data", folder / "data.json", *LANES,
            "--output", "run.h5", "--require-converged")
    reference = pd.read_csv(folder / "reference.csv", index_col="parameter")
    ours = table("variables", "run.h5").set_index("variable").loc[reference.index]
    assert ours.ess_bulk.min() > 400
    assert (abs(ours["mean"] - reference["mean"])
            <= 4 * np.hypot(ours.mcse_mean, reference.mcse_mean)).all()


def few_draws(model, output, *flags):
    """The chains barely leave their starts, which depend on the seed alone."""
    mcsweep("run", "--model", model, "--sampler", "rwm", "--step-size", 1e-300,
            "--chains", 8, "--warmup", 0, "--draws", 4, "--output", output, *flags, status=None)
    return arrays(output, ("posterior",))


@pytest.mark.parametrize("name, dim", [("control.stan", 46), ("constrained.stan", 87),
                                       ("dropped.stan", 22), ("transforms.stan", 8)])
def test_lanes_agree_with_the_cpp(cmdstan, name, dim):
    points = np.random.default_rng(1).uniform(-2, 2, (64, dim))
    ours, theirs = (evaluate_at(PROGRAMS / name, points, *flags) for flags in (LANES, CPP))
    kept = np.isfinite(theirs[:, 0])
    assert kept.sum() > 32 and np.array_equal(np.isfinite(ours[:, 0]), kept)
    assert_same_density(ours[kept], theirs[kept])
    ours = few_draws(PROGRAMS / name, "ours.h5", *LANES)
    theirs = few_draws(PROGRAMS / name, "theirs.h5", *CPP)
    assert ours.keys() == theirs.keys()
    for variable, values in theirs.items():
        np.testing.assert_allclose(ours[variable], values, 1e-9, 1e-10, err_msg=variable)


@pytest.mark.slow
def test_values_of_every_constrained_type_can_be_given_as_starts(stanc):
    model = PROGRAMS / "constrained.stan"
    first = {name.split("/")[1]: values[0, 0, 0]
             for name, values in few_draws(model, "first.h5", *LANES).items()}
    given = {name: values.tolist() for name, values in first.items()
             if name not in ("total", "average", "capped")}
    Path("init.json").write_text(json.dumps(given))
    for name, values in few_draws(model, "again.h5", *LANES, "--init", "init.json").items():
        np.testing.assert_allclose(values[0, 5, 0], first[name.split("/")[1]], 1e-9, 1e-12)


@pytest.mark.slow
def test_algebra_of_generated_quantities_agrees_with_numpy(stanc):
    model = program("""parameters { matrix[11, 7] A; vector[7] x; row_stochastic_matrix[2, 2] G; }
        model { target += sum(sin(A * x)) + sum(cos(A * A[:7])); }
        generated quantities {
          matrix[11, 7] Q = qr_thin_Q(A); matrix[7, 7] R = qr_thin_R(A); vector[11] product = A * x;
          vector[7] spectrum = eigenvalues_sym(crossprod(A)); int below = rank(x, 2);
          array[3] real quantiles = quantile(x, {0, 0.3, 1});
          array[7] int order = sort_indices_desc(x);
          array[4] int spaced = linspaced_int_array(4, -2, 7);
          matrix[2, 4] states = hmm_hidden_state_prob(A[:2, :4], G, [0.3, 0.7]'); }""")
    assert_gradient_is_the_slope(model, np.random.default_rng(3).uniform(-1, 1, 86))
    draw = {name.split("/")[1]: values[0, 0, 0]
            for name, values in few_draws(model, "run.h5", *LANES).items()}
    a, x, g = draw["A"], draw["x"], draw["G"]
    q, r = np.linalg.qr(a)
    states = np.zeros((2, 4))
    for path in map(np.array, itertools.product((0, 1), repeat=4)):
        chance = [0.3, 0.7][path[0]] * g[path[:-1], path[1:]].prod()
        states[path, range(4)] += chance * np.exp(a[path, range(4)].sum())
    expected = {"Q": q * np.sign(r.diagonal()), "R": r * np.sign(r.diagonal())[:, None],
                "product": a @ x, "spectrum": np.linalg.eigvalsh(a.T @ a), "below": sum(x < x[1]),
                "quantiles": np.quantile(x, [0, 0.3, 1]), "order": 1 + np.argsort(-x),
                "spaced": [-2, 1, 4, 7], "states": states / states.sum(axis=0)}
    for name, values in expected.items():
        np.testing.assert_allclose(draw[name], values, 1e-11, 1e-13, err_msg=name)


@pytest.mark.slow
def test_the_bits_are_the_same_on_every_variant(stanc):
    points = np.random.default_rng(2).uniform(-2, 2, (19, 46))
    first, *others = (evaluate_at(PROGRAMS / "control.stan", points, *LANES, "--simd", simd)
                      for simd in simd_variants())
    assert np.isfinite(first).all(axis=1).sum() > 9
    for other in others:
        np.testing.assert_array_equal(first, other)


def test_a_program_without_parameters_generates(stanc):
    model = program("""data { real m; } transformed parameters { real twice = 2 * m; }
        model { m ~ gumbel(0, 1); } generated quantities { real y = normal_rng(twice, 3); }""", m=2)
    mcsweep("run", "--model", model, "--data", "data.json", *LANES, "-o", "run.h5")
    draws = arrays("run.h5", ("posterior",))
    assert (draws["posterior/twice"] == 4).all()
    for name, moments in ("y", [4, 3]), ("placeholder__", [0, 1]):
        values = draws[f"posterior/{name}"]
        np.testing.assert_allclose([values.mean(), values.std()], moments, atol=0.1)


def test_bounds_that_the_data_fix_reach_getdist(stanc):
    program("""data { real top; vector[2] each; } parameters {
        real<lower=0> a; vector<lower=-1, upper=2 * top>[1] b; real<lower=a, upper=9> c;
        vector<lower=each>[2] d; real<upper=size(d)> e; real<offset=1> f; }
        model { [a, c, d[1], d[2], e, f] ~ std_normal(); }""", top=1.5, each=[0, 1])
    mcsweep("run", "--model", "model.stan", "--data", "data.json", *LANES, "--draws", 20)
    mcsweep("extract", "model.h5", "-o", "root.txt")
    ranges = [line.split()[1:] for line in Path("root.ranges").read_text().splitlines()]
    assert ranges == [["0", "N"], ["-1", "3"], ["N", "9"]] + 4 * [["N", "N"]]


def test_a_branch_that_is_not_taken_does_no_harm(stanc):
    model = program("""parameters { real x; }
        model { if (x > 0) target += normal_lpdf(sqrt(x) | 0, x); else target += x;
                if (x < -2) reject("far"); }""")
    rows = evaluate_at(model, [[-1], [4], [0], [-3]], *LANES)
    peak = -0.5 / 4 - np.log(4 * np.sqrt(2 * np.pi))
    np.testing.assert_allclose(rows[:3], [[-1, 1], [peak, 0.5 / 16 - 1 / 4], [0, 1]], 1e-14)
    assert rows[3, 0] == -np.inf


def test_a_scale_is_checked_beside_empty_data(stanc):
    model = program("""data { int n; vector[n] y; } parameters { real s, t; }
        model { y ~ normal(0, s); y ~ cauchy(0, t); target += weibull_lccdf(y | 1, s + 2); }""",
                    n=0, y=[])
    rows = evaluate_at(model, [[1, 1], [-1, 1], [1, -1]], *LANES)
    assert rows[:, 0].tolist() == [0, -np.inf, 0]


def test_nested_sums_keep_their_coefficients(stanc):
    model = program("""data { int n; } parameters { vector[n] x; }
        model { real s = 0; for (i in 1:n) s += sum(x[i] * x); target += -3 * s; }""", n=2)
    assert evaluate_at(model, [[1, 4]], *LANES).tolist() == [[-75, -30, -30]]


def test_a_linear_model_is_summed_from_its_sufficient_statistics(stanc):
    """The data lie far from zero, where sums of products would lose every digit."""
    text = """data { int n; array[n] int g, h; vector[n] x, y; }
        parameters { vector[3] a; vector[2] c; real b, s; }
        model { y ~ normal(a[g] - (b * x + c[h] .* x) / 2 + b, s);
                for (i in 1:n) x[i] / 4 ~ normal(b + a[g[i]], s); }"""
    rng = np.random.default_rng(4)
    points = rng.normal([1e6] * 3 + [0] * 3 + [2], 0.1, (5, 7))
    for n in 0, 1, 7, 3000:
        g, h, x = rng.integers(3, size=n), rng.integers(2, size=n), rng.normal(size=n)
        y = rng.normal(1e6, 1, n)
        model = program(text, n=n, g=(g + 1).tolist(), h=(h + 1).tolist(),
                        x=x.tolist(), y=y.tolist())
        rows = evaluate_at(model, points, *LANES)
        for (*a, c1, c2, b, s), (lp, *slopes) in zip(points, rows):
            level = np.array(a)[g]
            first = (y - level + (b + np.array([c1, c2])[h]) * x / 2 - b) / s
            second = (x / 4 - b - level) / s
            squares = first @ first + second @ second
            assert lp == pytest.approx(-squares / 2 - n * np.log(2 * np.pi * s * s), rel=1e-12)
            np.testing.assert_allclose(slopes[3:5], np.bincount(h, -first * x / 2 / s, 2), 0, 1e-6)
            np.testing.assert_allclose(slopes[:3], np.bincount(g, (first + second) / s, 3), 1e-12)
    mcsweep("compile", model, "-o", "model.c")
    assert Path("model.c").read_text().count("mc_stan_compress(") == 2


@pytest.mark.slow
def test_sums_of_squares_keep_their_weights_exits_and_writes(cmdstan):
    model, rng = PROGRAMS / "squares.stan", np.random.default_rng(5)
    points = rng.uniform(-2, 2, (19, 6))
    for n in 0, 1, 3, 200:
        data = {name: rng.normal(size=n).tolist() for name in "xyw"}
        data |= {name: rng.integers(1, 4, n).tolist() for name in "gh"}
        Path("data.json").write_text(json.dumps({"n": n, **data}))
        ours, *others = (evaluate_at(model, points, *LANES, "--simd", simd)
                         for simd in simd_variants())
        theirs = evaluate_at(model, points, *CPP)
        kept = np.isfinite(theirs[:, 0])
        assert kept.sum() > 4
        np.testing.assert_array_equal(ours[~kept, 0], theirs[~kept, 0])
        assert_same_density(ours[kept], theirs[kept], 1e-13)
        for other in others:
            np.testing.assert_array_equal(ours, other)


def test_squares_of_data_that_are_not_finite_are_declined(stanc):
    model = program("""data { int n; vector[n] y; } parameters { real b; }
        model { target += -dot_self(y - b); }""", n=3, y=[1, np.inf, 2])
    assert "data that are not finite" in complaint("check", "--model", model, "--data", "data.json",
                                                   *LANES)


def test_indices_are_checked_for_each_data_set(stanc):
    text = """data { int n; int k; } parameters { vector[2] x; }
        model { for (i in 1:n) target += x[k]; }"""
    assert evaluate_at(program(text, n=0, k=10**9), [[1, 2]], *LANES).tolist() == [[0, 0, 0]]
    check = ("check", "--model", "model.stan", "--data", "data.json", *LANES)
    program(text, n=1, k=3)
    assert "the index 3 of x is out of the range 1 to 2" in complaint(*check)


def test_an_index_is_out_of_range_only_for_the_lanes_that_get_to_it(stanc):
    model = program("""data { int far; } parameters { vector[2] x; }
        model { vector[2] v = x .* x; array[2] int k = {1, 2};
                for (i in 1:far % 7) { if (x[1] > 5) v[far] = v[k[far]]; v[i] *= v[1]; }
                target += sum(v); }""", far=10**9 + 3)
    assert evaluate_at(model, [[2, 3]], *LANES).tolist() == [[160, 32 + 288, 96]]
    np.savetxt("points.csv", [[2, 3], [6, 3]], delimiter=",")
    assert "the index 1000000003 of k is out of the range 1 to 2" in mcsweep(
        "evaluate", "--model", model, "--data", "data.json", "--at", "points.csv", *LANES,
        status=2).stderr


@pytest.mark.parametrize("statements, construct", [
    ("real s = x; while (s < 9) s *= 2; target += s;", "while loop that depends on a parameter"),
    ("target += [1, x][1 + (x > 0)];", "index that depends on a parameter"),
    ("if (x > 0) x ~ gumbel(0, 1);", "constant terms matter"),
    ("(x > 0) ~ poisson(2);", "integer argument of ~"),
    ("real s = 2; if (x > 0) x ~ normal(0, s);", "constant terms matter"),
    ("int n = 3; for (i in 1:n) n -= 1;", "upper limit changes"),
    ("target += again(x);", "recursion, in again"),
    ("target += target();", "target"),
    ("print(x);", "print"),
    ("complex z = x;", "complex numbers"),
    ("tuple(real, real) t = (x, x);", "tuples"),
])
def test_what_lanes_cannot_do_exactly_is_named(stanc, statements, construct):
    model = program("functions { real again(real x) { return x > 0 ? again(x - 1) : x; } }"
                    f"parameters {{ real x; }} model {{ {statements} }}")
    assert construct in complaint("compile", model, "-o", "model.c")


def test_names_and_strings_stay_text(stanc):
    message = r"*/ %n%s \ ??/ é"
    model = program(f"""data {{ real NAN; real d; }}
        transformed data {{ if (d > NAN) reject("{message}", d); }}
        parameters {{ real tape; }}""", NAN=1, d=2)
    assert message + "2" in complaint("check", "--model", model, "--data", "data.json", *LANES)
