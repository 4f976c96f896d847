// Under a branch on a parameter, the terms that ~ leaves out are part of the density's shape.
transformed data {
  vector[3] y = [0.5, 2, 1.3]';
  array[3] int k = {0, 3, 7};
  array[3] int bit = {0, 1, 1};
}
parameters {
  vector[19] on;
  real m;
  real<lower=0> s, t;
}
model {
  if (on[1] > 0) y ~ normal(m, 2); else y ~ normal(1, s);
  if (on[2] > 0) m ~ normal(0, y); else on[:2] ~ std_normal();
  if (on[3] > 0) y ~ lognormal(m, 3); else s ~ lognormal(y, t);
  if (on[4] > 0) y ~ cauchy(m, 3); else m ~ cauchy(y, s);
  if (on[5] > 0) y ~ logistic(m, 3);
  if (on[6] > 0) y ~ double_exponential(m, 3); else m ~ double_exponential(y, s);
  if (on[7] > 0) y ~ student_t(4, m, 3);
  if (on[8] > 0) y ~ student_t(s, 1, t);
  if (on[9] > 0) s ~ exponential(y); else y ~ exponential(s);
  if (on[10] > 0) s ~ gamma(3.5, y);
  if (on[11] > 0) y ~ gamma(s, 3);
  if (on[12] > 0) y ~ gamma(3.5, s);
  if (on[13] > 0) bit ~ bernoulli(inv_logit(m));
  if (on[14] > 0) bit ~ bernoulli_logit(m);
  if (on[15] > 0) k ~ binomial(9, inv_logit(m));
  if (on[16] > 0) k ~ binomial_logit(9, m);
  if (on[17] > 0) k ~ poisson(s);
  if (on[18] > 0) k ~ poisson_log(m);
  if (on[19] > 0) m ~ logistic(y, s);
  target += log_mix(0.3, normal_lupdf(m | 0, 2), cauchy_lupdf(m | 1, s));
}
