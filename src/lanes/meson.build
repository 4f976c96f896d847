sources += files(
  'simd.c',
)

lane_sources += files(
  'definite.c',
  'eigenvectors.c',
  'matrix.c',
  'random.c',
  'variates.c',
)
