lane_sources += files(
  'births.c',
  'count_fits.c',
  'hamiltonian.c',
  'leapfrog.c',
  'metric.c',
  'mixture.c',
)
