generated quantities {
  int count = poisson_rng(3);
}
