lane_sources += files(
  'hamiltonian.c',
  'leapfrog.c',
  'metric.c',
  'mixture.c',
)
