sources += files(
  'simd.c',
)

lane_sources += files(
  'definite.c',
  'eigenvectors.c',
  'matrix.c',
  'noise.c',
  'random.c',
  'variates.c',
)
