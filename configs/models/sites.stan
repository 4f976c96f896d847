// Counts at several sites, whose log rates come from one normal distribution.
data {
  int<lower=1> N, J;
  array[N] int<lower=1, upper=J> site;
  array[N] int<lower=0> count;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] rate = exp(mu + tau * z);
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 1);
  z ~ std_normal();
  count ~ poisson(rate[site]);
}
generated quantities {
  array[N] int count_rep = poisson_rng(rate[site]);
  vector[N] log_lik;
  for (n in 1 : N) {
    log_lik[n] = poisson_lpmf(count[n] | rate[site[n]]);
  }
}
