"""Makes random Stan programs from seeds, and compares their two back ends.

For a long session, with CMDSTAN set: python3 tests/random_stan.py FIRST_SEED COUNT
"""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
from stan_programs import evaluate
from support import mcsweep

HEAD = """
data {
  int seed, N, M;
  array[N] int g, k, bit;
  vector[N] y;
  matrix[N, M] X;
}
transformed data {
  real level = sum(y) / (N + 1);
  vector[N] z = y - level;
}
parameters {
  real a, b;
  real<lower=0> s;
  real<lower=a, upper=a + s> c;
  vector[N] u;
  vector<multiplier=s>[M] v;
  matrix[M, M] A;
}
"""
TYPES = {"real": "real", "N": "vector[N]", "M": "vector[M]", "MM": "matrix[M, M]"}
VARYING = {"real": ["a", "b", "s", "c"], "N": ["u"], "M": ["v"], "MM": ["A"]}
FIXED = {"real": ["level"], "N": ["y", "z"], "M": ["(X[1]')"], "MM": ["crossprod(X)"]}

# <kind> stands for something of that kind. N and M are vectors of those lengths, n and m indices.
ELEMENTWISE = ["tanh(<?>)", "sin(<?>)", "inv_logit(<?>)", "log1p_exp(<?>)", "square(tanh(<?>))",
               "(-<?>)", "(<?> + <?>)", "(<?> - <?>)", "(<?> .* <?>)", "(<?> * <real>)",
               "(<real> - <?>)", "(<?> / <positive>)", "(<test> ? <?> : <?>)"]
FORMS = {
    "real": ["<N>[<n>]", "<M>[<m>]", "<MM>[<m>, <m>]", "X[<n>, <m>]", "sum(<N>)", "mean(<M>)",
             "dot_product(<N>, <N>)", "(X[<n>] * <M>)", "log_sum_exp(<M>)", "log(<positive>)",
             "sqrt(<positive>)", "pow(<positive>, tanh(<real>))", "log_sum_exp(<real>, <real>)",
             "fmax(<real>, 0.123)", "max(<N>)", "(1.0 * <int>)", "<number>", "<number>", "<call>",
             "sum(<N>[<n>:<n>])", "trace(<MM>)", "prod(tanh(<M>))", "abs(<real> + 0.017)",
             "normal_lpdf(tanh(<real>) | 0.1, <positive>)", "<positive>"],
    "N": ["(X * <M>)", "<M>[g]", "reverse(<N>)", "cumulative_sum(<N>)", "rep_vector(<real>, N)",
          "X[:, <m>]", "softmax(<N>)", "append_row(<N>[2:N], <real>)", "(X * <MM>)[:, <m>]"],
    "M": ["(X' * <N>)", "(<MM> * <M>)", "(<MM>[<m>]')", "col(<MM>, <m>)", "diagonal(<MM>)",
          "log_softmax(<M>)", "reverse(<M>)", "mdivide_left_spd(<definite>, <M>)"],
    # CmdStan's C++ does not compile with a bare transpose on one side of a conditional.
    "MM": ["(<MM> * <MM>)", "add_diag(<MM>', 0)", "(<M> * <M>')", "diag_pre_multiply(<M>, <MM>)",
           "cholesky_decompose(<definite>)", "rep_matrix(<M>, M)"],
    "positive": ["s", "1.7", "exp(tanh(<real>))", "(0.5 + square(<real>))", "exp(sin(y[<n>]))"],
    "definite": ["add_diag(tcrossprod(tanh(<MM>)), <positive>)"],
    "int": ["<n>", "<m>", "k[<n>]", "N", "2", "(<int> + <int>)", "(<int> %/% 2)", "(<int> - 1)"],
    "n": ["1", "N", "(N + 1 - <n>)", "max(1, <n> - 1)", "(k[<n>] % N + 1)"],
    "m": ["1", "M", "g[<n>]", "(M + 1 - <m>)"],
    "known": ["bit[<n>]", "<int> > 2", "y[<n>] < 0", "<n> == 1"],
    "test": ["<known>", "<real> > 0.0417", "<real> < 0.3191", "(<test> && <test>)",
             "(<test> || <test>)", "!(<test>)"],
}
TERMS = ["target += <real>;", "target += <N>;", "<N> ~ normal(<N>, <positive>);",
         "y[<n>] ~ normal(<real>, <positive>);", "y ~ student_t(3, <N>, <positive>);",
         "bit[<n>] ~ bernoulli_logit(<real>);", "k ~ poisson_log(tanh(<N>));",
         "bit ~ bernoulli(inv_logit(tanh(<N>)));", "<positive> ~ gamma(2, <positive>);",
         "target += log(<positive>);", "<M> ~ multi_normal(<M>, <definite>);",
         "g[<n>] ~ categorical_logit(<M>);", "y[<n>] ~ cauchy(<real>, <positive>) T[-9, ];",
         "target += log_mix(inv_logit(b), <real>, <real>);", "y ~ normal(X * <M> + a, s);"]


class Writer:
    """Of one model block and the functions that it calls."""

    def __init__(self, seed):
        self.seed, self.random, self.names, self.functions = seed, random.Random(seed), 0, []
        self.scope = []  # pairs of a kind and a name; names that start with t can be assigned

    def name(self, letter):
        self.names += 1
        return f"{letter}{self.seed}_{self.names}"

    def known(self, kind):
        return [name for its_kind, name in self.scope if its_kind == kind]

    def fill(self, form, depth=2):
        return re.sub(r"<(\w+)>", lambda match: self.make(match[1], depth), form)

    def make(self, kind, depth):
        choose = self.random.choice
        if kind == "number":
            return choose(["0.0", "1.0", "2.0", "0.5", "(-1.0)", "0.37", "3.0"])
        if kind == "call":
            return self.call() if len(self.functions) < 2 and "a" in self.known("global") else "b"
        leaves = 3 * self.known(kind) + 2 * VARYING.get(kind, []) + FIXED.get(kind, [])
        if kind in ("n", "m") and leaves and self.random.random() < 0.7:
            return choose(leaves)
        if kind in TYPES and (depth <= 0 or self.random.random() < 0.2):
            return choose(leaves)
        forms = FORMS[kind] + [form.replace("?>", kind + ">") for form in ELEMENTWISE
                               if kind in TYPES]
        if kind != "real" and self.known("returns"):
            # In a function, CmdStan's C++ cannot choose between arrays of data and of parameters.
            forms = [form for form in forms if " ? " not in form]
        if depth <= 0:
            forms = [form for form in forms if f"<{kind}>" not in form]
        if depth < -1:
            forms = [form for form in forms if "<" not in form] or forms
        return self.fill(choose(forms), depth - 1)

    def call(self):
        """A function that sees all that the model block began with."""
        name, outer, self.scope = self.name("f"), self.scope, [("returns", "real")]
        body = self.block(1, self.fill("return <real>;"))
        self.scope = outer
        self.functions.append(
            f"real {name}(real a, real b, real s, real c, vector u, vector v, matrix A, int N, "
            "int M, array[] int g, array[] int k, array[] int bit, vector y, vector z, matrix X, "
            f"real level) {body}")
        return self.fill(f"{name}(<real>, b, s, c, <N>, v, A, N, M, g, k, bit, y, z, X, level)", 1)

    def block(self, depth, last="", inner=(), count=None):
        outer = self.scope
        self.scope = outer + list(inner)
        lines = [self.statement(depth) for _ in range(count or self.random.randint(1, 3))]
        if not self.known("returns"):
            lines += [f"target += {'' if kind == 'real' else 'sum'}(sin({name}));"
                      for kind, name in self.scope[len(outer):] if kind in TYPES]
        self.scope = outer
        return "{\n" + "\n".join([*lines, last]) + "}"

    def declaration(self):
        kind, name = self.random.choice(["real", *TYPES]), self.name("t")
        text = self.fill(f"{TYPES[kind]} {name} = <{kind}>;")
        self.scope = self.scope + [(kind, name)]
        return text

    def assignment(self):
        choices = [pair for pair in self.scope if pair[0] in TYPES]
        if not choices:
            return self.declaration()
        kind, name = self.random.choice(choices)
        places = {"real": [], "N": [("[<n>]", "real")] * 3, "M": [("[<m>]", "real"), ("[g]", "N")],
                  "MM": [("[<m>, <m>]", "real"), ("[:, <m>]", "M")]}[kind] + [("", kind)]
        place, kind = self.random.choice(places)
        forms = ["= tanh(<?>);", "= <?>;", "+= sin(<?>);", "-= tanh(<?>);", "*= cos(<real>);"]
        return self.fill(f"{name}{place} " + self.random.choice(forms).replace("?", kind))

    def loop(self, depth):
        kind, name = self.random.choice("nnm"), self.name("i")
        head = self.fill(f"for ({name} in {self.random.choice(['1', '1', '2', f'<{kind}>'])}:"
                         f"{kind.upper()}) ")
        return head + self.block(depth - 1, inner=[(kind, name), ("loop", name)])

    def statement(self, depth):
        options = [self.declaration, self.assignment, self.assignment]
        if self.known("returns"):
            options.append(lambda: self.fill("if (<test>) return <real>;"))
        else:
            options += [lambda: self.fill(self.random.choice(TERMS))] * 2
        if self.known("loop") and self.random.random() < 0.2:
            return self.fill(f"if (<known>) {self.random.choice(['break', 'continue'])};")
        if self.random.random() < 0.02:
            return self.fill('if (<real> > 1.234) reject("no");')
        if depth > 0:
            options += [lambda: self.loop(depth)] * 2
            options.append(lambda: self.fill("if (<test>) ") + self.block(depth - 1)
                           + self.random.choice(["", " else " + self.block(depth - 1)]))
        return self.random.choice(options)()

    def model(self):
        return self.block(2, inner=[("global", "a")], count=self.random.randint(3, 7))


def program(seeds):
    """Its data pick one of the seeds."""
    writers = [Writer(seed) for seed in seeds]
    models = [f"if (seed == {writer.seed}) " * (len(seeds) > 1) + writer.model()
              for writer in writers]
    functions = [function for writer in writers for function in writer.functions]
    return "\n".join(["functions {", *functions, "}", HEAD, "model {", *models, "}"])


def write_case(seed, rows, columns):
    rng = np.random.default_rng([seed, rows])
    data = {"seed": seed, "N": rows, "M": columns, "g": rng.integers(1, columns + 1, rows),
            "k": rng.poisson(2, rows), "bit": rng.integers(0, 2, rows),
            "y": rng.normal(size=rows), "X": rng.uniform(-1, 1, (rows, columns))}
    Path("data.json").write_text(json.dumps(data, default=np.ndarray.tolist))
    dim = 4 + rows + columns + columns**2
    np.savetxt("points.csv", rng.uniform(-1, 1, (11, dim)), delimiter=",")


def differs(ours, theirs):
    kept = np.isfinite(theirs[:, 0])
    if not np.array_equal(kept, np.isfinite(ours[:, 0])):
        return True
    ours, theirs = ours[kept], theirs[kept]
    return kept.any() and not (
        np.ptp(ours[:, 0] - theirs[:, 0]) <= 1e-10 * max(1, *abs(theirs[:, 0]))
        and (abs(ours - theirs)[:, 1:].max(axis=1) <= 1e-8 * abs(theirs[:, 1:]).max(axis=1)).all())


def compare(seeds):
    """Gives the seeds that a back end cannot run, and those on which the two differ. The C++ is
    compiled once for all. It leaves the programs in this folder."""
    Path("all.stan").write_text(program(seeds))
    mcsweep("compile", "all.stan", "--stan-backend", "cmdstan", timeout=3600)
    declined, wrong = {}, []
    for seed in seeds:
        model = Path(f"random-{seed}.stan")
        model.write_text(program([seed]))
        for rows, columns in (7, 3), (1, 1), (4, 2):
            write_case(seed, rows, columns)
            try:
                ours = evaluate(model, "data.json", "points.csv", "--stan-backend", "lanes")
            except AssertionError as refusal:
                if "cannot run on lanes" in str(refusal):
                    declined[seed] = str(refusal).splitlines()[0]
                    break
                if not str(refusal).startswith(f"mcsweep: model {model}: no\n"):
                    raise
                ours = np.full((11, 1), -np.inf)  # a reject that the data alone decide
            try:
                theirs = evaluate("all.so", "data.json", "points.csv")
            except AssertionError as failure:
                if "Eigen/src" not in str(failure):
                    raise
                declined[seed] = "Stan's C++ fails an assertion of Eigen"
                break
            if differs(ours, theirs):
                wrong.append((seed, rows, columns))
                break
    return declined, wrong


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for start in range(first, first + count, 100):
        print(start, *compare(range(start, min(start + 100, first + count))), flush=True)
