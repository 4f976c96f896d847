// Every kind of data and variable. Generated quantities copy the data, to show how they were read.
functions {
  #include parts/terms.stan
}
data {
  int<lower=0> N;
  array[N] real y;
  array[2] matrix[2, 3] block;
  array[2, 3] tuple(int, matrix[2, 2]) pairs;
  tuple(real, array[2] tuple(int, vector[2])) nested;
  array[2] complex_vector[3] waves;
  matrix[0, 3] empty;
  array[0] int absent;
  vector[3] odd;
}
transformed data {
  print("rows: ", N);
}
parameters {
  real draw;
  array[2] simplex[3] shares;
  array[2] tuple(real<lower=0>, ordered[2]) mixed;
  complex z;
  matrix<lower=draw>[2, 3] above;
  array[2] cholesky_factor_corr[3] L;
  cholesky_factor_cov[3, 2] factor;
  corr_matrix[3] R;
  simplex[1] whole;
  vector[0] none;
}
transformed parameters {
  matrix[3, 2] turned = above';
}
model {
  profile("likelihood") {
    target += reduce_sum(partial_sum, y, 1, draw);
  }
  for (i in 1 : 2) {
    mixed[i].1 ~ lognormal(0, 1);
    mixed[i].2 ~ normal([-3, 3], 1);
    L[i] ~ lkj_corr_cholesky(3);
  }
  [get_real(z), get_imag(z)] ~ normal([1, -1], 1);
  to_vector(above - draw) ~ lognormal(0, 0.3);
  to_vector(factor) ~ normal(2, 0.5);
  R ~ lkj_corr(3);
}
generated quantities {
  array[2] matrix[2, 3] block_copy = block;
  array[2, 3] tuple(int, matrix[2, 2]) pairs_copy = pairs;
  tuple(real, array[2] tuple(int, vector[2])) nested_copy = nested;
  array[2] complex_vector[3] waves_copy = waves;
  vector[3] odd_copy = odd;
  array[N] real y_rep = normal_rng(rep_vector(draw, N), 1);
}
