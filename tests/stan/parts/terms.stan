real partial_sum(array[] real part, int first, int last, real centre) {
  return normal_lpdf(part | centre, 1);
}
