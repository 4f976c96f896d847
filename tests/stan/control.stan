// Branches on parameters, jumps, overwritten variables and slices: what the reverse sweep must undo.
functions {
  real piecewise(real x, real cut) {
    if (x < cut) return -square(x - cut);
    if (x > cut + 1) return sqrt(x - cut - 1);
    return log(x - cut + 1);
  }
  vector either(real x, vector a, vector b) {
    if (x > 0) return a * sqrt(x);
    return exp(b);
  }
  real first_above(vector v, real cut) {
    for (x in v) if (x > cut) return x * x;
    return cut;
  }
  void prior_lp(real x) {
    if (x > 10) return;
    target += normal_lpdf(x | 0, 2);
  }
  real part_lpdf(array[] real y, int first, int last, real mu, vector weight) {
    real total = 0;
    for (i in first:last) total += weight[i] * normal_lupdf(y[i - first + 1] | mu, 2);
    return total;
  }
  vector decay(real t, vector y, real rate, vector pull, int power, array[] real forcing) {
    return -rate * y + pull * (t < 1 ? forcing[1] : forcing[2]) / power;
  }
}
transformed data {
  int n = 3;
  vector[n] few = [0.5, -1, 2]';
  n = 11;
  array[n] real y = linspaced_array(n, -1, 2);
  array[4] int pick = {3, 1, 3, 2};
  array[2] real forcing = {1, 1};
}
parameters {
  real a;
  real<lower=a, upper=a + 2> b;
  vector[n] v;
  matrix[3, n] M;
}
transformed parameters {
  vector[n] w = v;
  w[2:] = w[:(n - 1)] .* tanh(w[2:]);
  w = reverse(w) + w;
  array[2] vector[3] path = ode_rk45_tol(decay, M[:, 1], 0, {0.5, 2}, 1e-12, 1e-12, 100000, exp(a), M[:, 2], 2, forcing);
}
model {
  prior_lp(a);
  target += piecewise(v[1], a) + piecewise(b, v[2]) + first_above(v, 0.7) + sum(either(a, v, w));
  target += reduce_sum(part_lupdf, y, 1, b, to_vector(y) + 2 * ones_vector(n)) + sum(path[2] .* path[1]);
  real s = a;
  int above = 0;
  for (i in 1:n) {
    if (i == 2) continue;
    if (v[i] > 1.5) break;
    above += v[i] > 0;
    s = sin(s) * v[i];
    target += s * above;
    if (v[i] > 0 && log(v[i]) > -1) {
      vector[n] roots = sqrt(v[i] * exp(w));
      target += normal_lpdf(roots | 0, v[i]);
    }
  }
  vector[n] u = v;
  int k = 1;
  while (k < n) {
    for (j in 1:k) u[j] = u[j] * cos(u[k + 1]) + u[1] / 4;
    target += -dot_self(u) / 10;
    k += 1 + k % 3;
  }
  for (i in 1:0) target += log(v[n + 5]) / a;
  for (i in 1:n) {
    vector[i] part = M[2, 1:i]';
    part[1] *= part[i];
    s += prod(part) * max(part);
  }
  matrix[3, n] X = M;
  X[pick[:2], 2:3] = X[2:3, pick[3:]];
  X[1] = X[3] .* X[1];
  few ~ normal(X * v / 10, exp(s / 10));
  to_vector(X[pick]) ~ student_t(4, (a > b - 1 ? few : -few)[2], 2);
  b ~ logistic(a, 1) T[a - 1, ];
  if (v[3] > 1.8) reject("v[3] is ", v[3], ", or 100%s \ too large");
}
