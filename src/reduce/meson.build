sources += files(
  'chains.c',
  'circular.c',
  'columns.c',
  'corrections.c',
  'counted.c',
  'covariance.c',
  'dropped.c',
  'float_limits.c',
  'footprint.c',
  'integers.c',
  'multivariate.c',
  'narrow.c',
  'reduce.c',
  'scan.c',
  'sketch.c',
  'stored.c',
  'tables.c',
  'teams.c',
  'transpose.c',
  'visits.c',
)

lane_sources += files('products.c')
