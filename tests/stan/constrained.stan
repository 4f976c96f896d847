// Every constrained type, with bounds that are containers, infinite, or made of parameters.
transformed data {
  vector[2] lows = [negative_infinity(), 1]';
}
parameters {
  real<upper=2> top;
  vector<lower=lows, upper=[top, positive_infinity()]'>[2] mixed;
  array[2] matrix<lower=top>[2, 3] blocks;
  array[2] row_vector<offset={mixed', -mixed'}, multiplier=exp(top)>[2] shifted;
  array[2] real<multiplier={1.5, 2}> scaled;
  array[2] ordered[3] rising;
  positive_ordered[3] positive;
  array[2] simplex[4] shares;
  simplex[1] whole;
  unit_vector[3] direction;
  sum_to_zero_vector[4] effects;
  sum_to_zero_matrix[3, 4] table;
  row_stochastic_matrix[2, 3] by_row;
  column_stochastic_matrix[3, 2] by_column;
  cholesky_factor_corr[4] L;
  cholesky_factor_cov[4, 2] F;
  corr_matrix[4] R;
  array[2] cov_matrix[3] S;
  vector[0] nothing;
}
transformed parameters {
  cov_matrix[3] total = S[1] + S[2];
  simplex[4] average = (shares[1] + shares[2]) / 2;
  real<upper=3> capped = sum(scaled);
  jacobian += top;
}
model {
  vector[148] all = to_vector(append_array(
    append_array(to_array_1d(append_row(to_vector(blocks[2]), to_vector(table))),
                 to_array_1d(append_row(to_vector(L), append_row(to_vector(F), to_vector(R))))),
    append_array(to_array_1d(append_row(append_row(to_vector(by_row), to_vector(by_column)), to_vector(total))),
                 rep_array(capped, 69))));
  target += dot_product(sin(linspaced_vector(148, 0, 100)), all);
  target += mixed' * shifted[2]' + rising[1]' * positive + rising[2]' * direction + average' * effects + whole[1];
}
