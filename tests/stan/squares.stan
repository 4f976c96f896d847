// Sums of squares that have sufficient statistics, and some that only seem to.
data {
  int n;
  array[n] int g, h;
  vector[n] x, y, w;
}
parameters {
  vector[3] a;
  real b, c;
  real<lower=0> s;
}
model {
  append_row(a, [b, c, s]') ~ std_normal();

  // Weights of either sign.
  y ~ normal(a[g] + b * x, exp(w));
  for (i in 1:n) target += w[i] * normal_lpdf(y[i] | a[g[i]] + b * x[i], s);
  for (i in 1:n) target += c * square(w[i] * (y[i] - a[g[i]] + a[h[i]]));

  // Exits and rejections.
  for (i in 1:n) {
    if (x[i] > 1) break;
    y[i] ~ normal(b * x[i] + c, s);
  }
  for (i in 1:n) {
    target += -square(y[i] - b * x[i]);
    if (x[i] > c) break;
  }
  if (b > 0) target += normal_lpdf(y | a[g] + sqrt(b) * x, s);
  y ~ normal(log(a + 1.5)[g], s);

  // Writes to what the residual reads.
  vector[3] level = a;
  for (i in 1:n) {
    y[i] ~ normal(level[g[i]], s);
    level[h[i]] += b / n;
  }
  array[n] int group = g;
  real lag = 0;
  for (i in 1:n) {
    y[i] ~ normal(a[group[i]] + b * lag, s);
    group[n + 1 - i] = h[i];
    lag = 0.5 * lag + x[i];
  }
}
