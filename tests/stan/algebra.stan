// Functions of containers. Each result is kept, to be compared, and weighed in the density.
functions {
  real weigh(matrix A) {
    return sum(sin(to_vector(A) / 7) .* linspaced_vector(num_elements(A), 1, 2));
  }
  real weigh(vector x) { return weigh(to_matrix(x)); }
  real weigh(row_vector x) { return weigh(x'); }
}
parameters {
  matrix[3, 3] A;
  matrix[9, 7] B;
  vector[3] x;
  row_vector[7] r;
}
transformed parameters {
  matrix[3, 3] S = add_diag(tcrossprod(A), 1);
  matrix[3, 3] L = cholesky_decompose(S);
  matrix[3, 7] C = B[2:4];
  real s = exp(x[1]);
  array[3] vector[3] points = {x, col(A, 1), row(A, 2)'};
  row_vector[12] products = [
    weigh(B * r'), weigh(B' * B), weigh(x' * C), weigh(x * r), weigh(crossprod(C)),
    weigh(quad_form(A, C)), quad_form_sym(S, x), weigh(quad_form_diag(A, x)), trace_quad_form(A, C),
    weigh(diag_post_multiply(C, r)), weigh(multiply_lower_tri_self_transpose(C)), weigh(matrix_power(A, 3))];
  row_vector[12] solutions = [
    weigh(A \ x), weigh(C' / A), weigh(inverse(A)), determinant(A), log_determinant(A),
    weigh(mdivide_left_tri_low(S, C)), weigh(mdivide_right_tri_low(x', S)), weigh(mdivide_left_spd(S, C)),
    weigh(mdivide_right_spd(x', S)), weigh(inverse_spd(S)), weigh(chol2inv(L)), log_determinant_spd(S)];
  row_vector[14] parts = [
    weigh(block(B, 2, 3, 4, 2)), weigh(sub_col(B, 2, 3, 4)), weigh(sub_row(B, 2, 3, 4)), weigh(segment(r, 2, 3)),
    weigh(append_col(head(x, 2), tail(x, 2))), weigh(append_row(r, C)), weigh(append_col(s, r)), weigh(diagonal(C)),
    weigh(to_matrix(B, 21, 3)), weigh(to_matrix(to_array_1d(A), 3, 3, 0)), weigh(rep_matrix(r, 2)),
    weigh(symmetrize_from_lower_tri(A)), weigh(to_matrix(to_array_2d(C))), weigh(diag_matrix(x) ./ S)];
  row_vector[16] reductions = [
    mean(B), sd(r), variance(C), min(B), max(r), prod(A), norm1(x), norm2(r), distance(x, A[1]), log_sum_exp(B),
    weigh(softmax(x)), weigh(log_softmax(x)), weigh(cumulative_sum(r)), weigh(columns_dot_product(A, S)),
    weigh(rows_dot_self(B)), weigh(csr_matrix_times_vector(2, 3, x, {1, 3, 2}, {1, 3, 4}, A[:, 1]))];
  row_vector[6] kernels = [
    weigh(gp_exp_quad_cov(to_array_1d(r), s, 2 * s)), weigh(gp_exp_quad_cov(points, points[:2], 2, {s, 1, 2})),
    weigh(gp_exponential_cov(points, s, 1 / s)), weigh(gp_matern32_cov(points, 1, {s, 1, 2})),
    weigh(gp_matern52_cov(to_array_1d(x), {0.5, 1}, s, s)), weigh(gp_periodic_cov(to_array_1d(r), s, 2, 3 * s))];
  row_vector[12] densities = [
    multi_normal_lpdf(points | x / 2, S), multi_normal_cholesky_lpdf(A[1] | points, L), multi_normal_prec_lpdf(x | A[2], S),
    multi_student_t_lpdf(points | s, x / 2, S), wishart_lpdf(S | 3 + s, add_diag(crossprod(A), s)),
    inv_wishart_lpdf(S | 3 + s, add_diag(crossprod(A), s)), wishart_cholesky_lpdf(L | 3 + s, diag_matrix(exp(x))),
    inv_wishart_cholesky_lpdf(L | 3 + s, diag_matrix(exp(x))), lkj_corr_lpdf(quad_form_diag(S, inv_sqrt(diagonal(S))) | s),
    lkj_corr_cholesky_lpdf(diag_pre_multiply(inv_sqrt(diagonal(S)), L) | s), dirichlet_lpdf(softmax(x) | diagonal(S)),
    hmm_marginal(C, append_col(append_col(softmax(x), softmax(A[1]')), softmax(A[2]'))', softmax(-x))];
}
model {
  target += weigh(products) + weigh(solutions) + weigh(parts) + weigh(reductions) + weigh(kernels) + weigh(densities);
}
generated quantities {
  array[7] int order = sort_indices_desc(r);
  vector[63] sorted = sort_asc(to_vector(B));
  int place = rank(r, 2);
}
