parameters {
  vector[0] none;
}
generated quantities {
  int count = poisson_rng(3);
}
