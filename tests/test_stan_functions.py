"""Every function of the Stan compiler's library against CmdStan's C++.

One program holds all the calls of stan/functions.txt, and its first parameter picks one. So the
lanes of a vector take different branches, and most of them compute nonsense that must do no harm.
"""

import re
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
import random_stan
from scipy import special, stats
from stan_programs import evaluate
from support import ROOT, arrays, mcsweep

pytestmark = pytest.mark.unsanitized

SCALARS = "abcrstpq"
HEAD = """
functions {
  real fold(real x) { return x; }
  real fold(matrix x) {
    real total = rows(x) + 0.1 * cols(x);
    for (i in 1:rows(x)) for (j in 1:cols(x)) total += x[i, j] / (i + 0.3 * j);
    return total;
  }
  real fold(vector x) { return fold(to_matrix(x)); }
  real fold(row_vector x) { return fold(to_matrix(x)); }
  real fold(array[] real x) { return fold(to_vector(x)); }
  real fold(array[,] real x) { return fold(to_matrix(x)); }
  real fold(array[] vector x) {
    real total = 0;
    for (i in 1:size(x)) total += fold(x[i]) / i;
    return total;
  }
}
data { array[3] int k; vector[3] x; matrix[3, 3] X; }
parameters {
  real which, a, b, c, r, s, t, p, q;
  vector[3] u, v; vector<lower=0>[3] w; simplex[3] theta; ordered[3] cuts; array[2] vector[3] us;
  matrix[3, 3] A; matrix[3, 2] B; cov_matrix[3] S; cholesky_factor_cov[3] L; corr_matrix[3] R;
  cholesky_factor_corr[3] K;
}
"""
DIM = 62
DATA = '{"k": [0, 3, 7], "x": [0.7, -1.2, 0.1], "X": [[1, 0.5, -1], [0.2, -0.3, 0], [-1, 1, 0.4]]}'


def expanded(call):
    if "_*(" not in call:
        return [call]
    density = "lpmf" if re.search(r"_\*\([-\d{k]", call) else "lpdf"
    return [call.replace("_*", f"_{ending}") for ending in (density, "lcdf", "lccdf", "cdf")]


def read_families():
    text = re.sub("(?m)^#.*", "", (ROOT / "tests/stan/functions.txt").read_text())
    _, *parts = re.split(r"(?m)^\[([a-z ]+)\]$", text)
    return {name: [call for entry in re.split("[;\n]", body) if entry.strip()
                   for call in expanded(entry.strip())]
            for name, body in zip(parts[::2], parts[1::2])}


FAMILIES = read_families()
CALLS = [call for calls in FAMILIES.values() for call in calls]


def write_program(path, calls):
    lines = [f"  if (which == {CALLS.index(call) + 1}) target += fold({call});\n" for call in calls]
    Path(path).write_text(HEAD + "model {\n" + "".join(lines) + "}")
    return path


def point(rng, spread):
    """With the scalars in their domains."""
    values = rng.uniform(-1, 1, DIM)
    values[1:4] = 2 * spread * rng.uniform(-1, 1, 3)
    values[4:7] = (2 * spread) ** rng.uniform(-1, 1, 3)
    values[7:9] = 1 / (1 + (3 * spread) ** rng.uniform(-2, 2, 2))
    return values


# Away from usual values Stan's own versions of these cancel, overflow, or take minutes for a point.
ONLY_USUAL = re.compile(
    "inv_erfc|(skew_normal|exp_mod_normal|beta_proportion|neg_binomial_2)_.*cdf")
SLOW_SERIES = re.compile("beta_(neg_)?binomial_.*cdf")

# Where Stan's value is not exact, SciPy or mpmath decides. Each takes the scalars by name.
COUNTS = [0, 3, 7]
EXACT = {
    "trigamma": lambda **_: special.polygamma(1, 0.7),
    "gamma_q": lambda r, s, **_: special.gammaincc(r, s),
    "skew_normal_lccdf": lambda a, b, c, r, **_: float(mp.log(mp.quad(
        lambda x: 2 * mp.npdf(x) * mp.ncdf(c * x), (a - b) / r + np.array([0, 1, 3, 20])))),
    "bernoulli_lcdf": lambda p, **_: stats.bernoulli.logcdf(0, p),
    "bernoulli_cdf": lambda p, **_: 1 - p,
    "binomial_lccdf": lambda p, **_: stats.binom.logsf(COUNTS, 9, p).sum(),
    "neg_binomial_lccdf": lambda r, s, **_: stats.nbinom.logsf(COUNTS, r, s / (1 + s)).sum(),
}


def points_of(call):
    """Pairs of a kind and a point."""
    rng = np.random.default_rng(list(call.encode()))
    pairs = [("usual", point(rng, 1)) for _ in range(2 if SLOW_SERIES.match(call) else 6)]
    if SLOW_SERIES.match(call):
        for _, values in pairs:
            values[4:6] += 5
    elif not ONLY_USUAL.match(call):
        for name in sorted(set(re.findall(r"\b\w\b", call)) & set(SCALARS)):
            pairs += [("tail", point(rng, spread)) for spread in (3, 3, 10, 10, 30)]
            for value in (0, -0.5) + (1, 1.5) * (name in "pq"):
                pairs.append(("edge", point(rng, 1)))
                pairs[-1][1][1 + SCALARS.index(name)] = value
    for _, values in pairs:
        values[0] = CALLS.index(call) + 1
    return pairs


def at(points, model, backend):
    np.savetxt("points.csv", points, delimiter=",")
    return evaluate(model, "data.json", "points.csv", "--stan-backend", backend, timeout=1200)


def in_cpp(points):
    return at(points, write_program("all.stan", CALLS), "cmdstan")


@pytest.fixture
def unoptimised(cmdstan, monkeypatch):
    monkeypatch.setenv("O", "0")
    monkeypatch.delenv("CPPFLAGS")  # the precompiled header is for -O3
    Path("data.json").write_text(DATA)


@pytest.mark.parametrize("family", FAMILIES)
def test_functions_equal_stans(unoptimised, family):
    calls = FAMILIES[family]
    rows = [("", "usual", np.zeros(DIM))] + [(c, *pair) for c in calls for pair in points_of(c)]
    points = [values for _, _, values in rows]
    ours, theirs = at(points, write_program("some.stan", calls), "lanes"), in_cpp(points)
    ours[:, 0] -= ours[0, 0] - theirs[0, 0]
    wrong, disputes = [], []
    for (call, kind, values), (lp, *slopes), (true_lp, *true_slopes) in zip(rows, ours, theirs):
        if not np.isfinite(true_lp):
            agrees = kind == "tail" or not np.isfinite(lp)  # Stan underflows sooner
        else:
            agrees = lp == pytest.approx(true_lp, rel=1e-10, abs=1e-10)
        if not agrees and (exact := EXACT.get(call.split("(")[0])):
            true_lp = exact(**dict(zip(SCALARS, values[1:]))) + in_cpp([[0, *values[1:]]])[0, 0]
            agrees, true_slopes = lp == pytest.approx(true_lp, rel=1e-10, abs=1e-10), [np.nan] * DIM
        if not agrees:
            wrong.append((call, kind, lp, true_lp, values[1:9]))
        elif kind != "edge" and np.isfinite([true_lp, *true_slopes]).all():
            close = abs(np.subtract(slopes, true_slopes)) <= 1e-8 * max(np.abs(true_slopes))
            disputes += [(call, values, i, slopes[i], true_slopes[i]) for i in np.where(~close)[0]]

    # Some of Stan's derivatives are fits or short series. Differences of its own density decide.
    steps = [3e-6 * (abs(values[i]) + 1e-3) * np.eye(DIM)[i] for _, values, i, _, _ in disputes]
    sides = [dispute[1] + sign * step for dispute, step in zip(disputes, steps) for sign in (1, -1)]
    heights = in_cpp(sides)[:, 0].reshape(-1, 2) if sides else []
    for (call, values, i, slope, true_slope), step, (up, down) in zip(disputes, steps, heights):
        difference = (up - down) / (2 * step[i])
        if not abs(slope - difference) < abs(true_slope - difference):
            wrong.append((call, i, slope, true_slope, difference, values[1:9]))
    assert not wrong, "\n".join(map(str, wrong))


VARIATES = """
    std_normal(); normal(1, 2); normal(x, 2); student_t(4, 1, 2); cauchy(1, 2); logistic(1, 2)
    gumbel(1, 2); double_exponential(1, 2); skew_double_exponential(1, 2, 0.2)
    skew_normal(1, 2, -3)
    exp_mod_normal(1, 2, 0.3); lognormal(1, 0.5); exponential(2); gamma(0.4, 2); chi_square(3)
    inv_gamma(3, 2); inv_chi_square(3); scaled_inv_chi_square(3, 2); weibull(3, 2); frechet(3, 2)
    loglogistic(3.0, 2.0); rayleigh(2); pareto(3, 2); pareto_type_2(1, 3, 2); beta(0.4, 2)
    beta_proportion(0.3, 5); uniform(-1, 2); von_mises(-1, 2); von_mises(1, 0); von_mises(1, 400)
    bernoulli(0.3); bernoulli_logit(x); binomial(9, 0.3); binomial(900, 0.3); beta_binomial(9, 2, 3)
    poisson(3); poisson_log(6); neg_binomial(3, 0.5); neg_binomial_2(6, 2); neg_binomial_2_log(2, 3)
    beta_neg_binomial(3, 4, 5); yule_simon(2.5); discrete_range(-2, 5); hypergeometric(5, 6, 9)
    bernoulli_logit_glm(X, x, x); categorical(softmax(x)); categorical_logit(x)
    ordered_logistic(0.3, sort_asc(x)); ordered_probit(0.3, sort_asc(x)); multinomial(softmax(x), 9)
    multinomial_logit(x, 9); dirichlet_multinomial(exp(x), 9); dirichlet(exp(x)); multi_normal(x, S)
    multi_normal({x, -x}, S); multi_normal_cholesky(x, L); multi_student_t(4, x, S)
    multi_student_t_cholesky(4, x, L); wishart(4, S); wishart_cholesky(4, L); inv_wishart(5, S)
    inv_wishart_cholesky(5, L); lkj_corr(4, 1.5); lkj_corr_cholesky(4, 1.5)
"""


def test_variates_are_distributed_as_stans(unoptimised):
    calls = [call.strip().replace("(", "_rng(", 1) for call in re.split("[;\n]", VARIATES.strip())]
    lines = "".join(f"all[{i}] = fold({call});\n" for i, call in enumerate(calls, 1))
    Path("variates.stan").write_text(HEAD[:HEAD.index("parameters")] + """
        transformed data { matrix[3, 3] S = add_diag(X * X', 0.2), L = cholesky_decompose(S); }
        parameters { real<lower=0, upper=1> unused; }
        generated quantities { array[%d] real all;%s}""" % (len(calls), lines))
    samples = []
    for seed, backend in enumerate(("lanes", "cmdstan")):
        mcsweep("run", "--model", "variates.stan", "--data", "data.json", "--stan-backend", backend,
                "--chains", 16, "--seed", seed, "-o", f"{backend}.h5", timeout=1200)
        samples.append(arrays(f"{backend}.h5")["posterior/all"].reshape(-1, len(calls)).T.round(9))
    # Stan's hypergeometric_rng disagrees with its own hypergeometric_lpmf.
    samples[1][calls.index("hypergeometric_rng(5, 6, 9)")] = stats.hypergeom.rvs(
        15, 6, 5, size=samples[1].shape[1], random_state=1)
    chances = {call: stats.ks_2samp(*pair, method="asymp").pvalue
               for call, *pair in zip(calls, *samples)}
    assert not {call: p for call, p in chances.items() if not p > 1e-3 / len(calls)}


def test_random_programs_agree(unoptimised):
    declined, wrong = random_stan.compare(range(12))
    assert not wrong and len(declined) < 6
    assert not any("Eigen" in reason for reason in declined.values())
