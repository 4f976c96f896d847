lane_sources += files(
  'hamiltonian.c',
  'leapfrog.c',
  'mixture.c',
)
