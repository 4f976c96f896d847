sources += files(
  'windows.c',
)

lane_sources += files(
  'annealing.c',
  'clustering.c',
  'birth_learning.c',
  'coordinates.c',
  'count_survey.c',
  'covariance.c',
  'gradient_init.c',
  'gradient_warmup.c',
  'jumping.c',
  'ladder.c',
  'lbfgs.c',
  'low_rank.c',
  'metric_learning.c',
  'mixture_fit.c',
  'mode_search.c',
  'moments.c',
  'optimiser.c',
  'particle_fit.c',
  'pathfinder.c',
  'population.c',
  'reference.c',
  'step_tuner.c',
  'walk_init.c',
)
