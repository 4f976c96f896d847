// A standard normal, with the fault that `kind` picks wherever x is above `limit`.
functions {
  vector growth(real t, vector y, real rate) {
    return rate * y;
  }
}
data {
  int<lower=0, upper=7> kind;
  real limit;
}
transformed data {
  real shift = 1e-3 * std_normal_rng();
}
parameters {
  real x;
}
model {
  x ~ normal(shift, 1);
  if (x > limit) {
    if (kind == 1) reject("too large: ", x);
    if (kind == 2) x ~ normal(0, limit - x);
    if (kind == 3) x ~ normal(sqrt(limit - x), 1);
    if (kind == 4) target += ode_rk45_tol(growth, [1]', 0, {50}, 1e-9, 1e-9, 2, x)[1, 1];
    if (kind == 5) fatal_error("never here");
    if (kind == 6) target += [1, 2][kind];
  }
}
generated quantities {
  real noise = normal_rng(shift, kind == 7 && x > limit ? -1 : 1);
}
