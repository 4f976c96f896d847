sources += files(
  'windows.c',
)

lane_sources += files(
  'coordinates.c',
  'covariance.c',
  'gradient_init.c',
  'gradient_warmup.c',
  'ladder.c',
  'lbfgs.c',
  'low_rank.c',
  'metric_learning.c',
  'mixture_fit.c',
  'mode_search.c',
  'moments.c',
  'optimiser.c',
  'pathfinder.c',
  'step_tuner.c',
  'walk_init.c',
)
