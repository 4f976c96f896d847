sources += files(
  'advice.c',
  'contradiction.c',
  'coverage.c',
  'criteria.c',
  'mode_advice.c',
  'origin.c',
  'point.c',
  'remedy.c',
  'sampler_advice.c',
  'sentences.c',
  'totals.c',
)
