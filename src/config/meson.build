sources += files(
  'arrays.c',
  'command.c',
  'covariance.c',
  'grids.c',
  'keys.c',
  'lists.c',
  'pairs.c',
  'samplers.c',
  'resolve.c',
  'scalars.c',
  'sources.c',
)
