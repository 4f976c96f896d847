// Transforms as functions. Only those that end in _jacobian add to the density.
functions {
  real fold(vector x) { return dot_product(x, linspaced_vector(size(x), 1, 2)); }
  real fold(matrix x) { return fold(to_vector(x)); }
}
parameters { vector[3] u; matrix[2, 2] U; real a; }
transformed parameters {
  vector[8] vectors = [
    fold(lower_bound_constrain(u, a)), fold(upper_bound_constrain(u, 2 * u)),
    fold(lower_upper_bound_constrain(u, a, 3)), fold(offset_multiplier_constrain(u, a, exp(a))),
    fold(ordered_constrain(u)), fold(positive_ordered_constrain(u)), fold(simplex_constrain(u)),
    fold(unit_vector_constrain(u))]';
  vector[6] matrices = [
    fold(sum_to_zero_constrain(U)), fold(stochastic_row_constrain(U)), fold(cov_matrix_constrain(u, 2)),
    fold(corr_matrix_constrain(u, 3)), fold(cholesky_factor_corr_constrain(u, 3)),
    fold(cholesky_factor_cov_constrain(u, 2, 2))]';
  real twice = dot_self(lower_bound_jacobian(u, a)), never = size(upper_bound_jacobian(2 * u, a));
  simplex[4] p = simplex_jacobian(u);
  corr_matrix[3] R = corr_matrix_jacobian(u, 3);
  vector[3] back = simplex_unconstrain(p) + corr_matrix_unconstrain(R) + lower_bound_unconstrain(p[:3], -1);
}
model { target += sum(vectors) + sum(matrices) + twice + never + fold(back); }
