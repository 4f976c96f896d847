sources += files(
  'advice.c',
  'contradiction.c',
  'coverage.c',
  'criteria.c',
  'integers.c',
  'origin.c',
  'point.c',
  'remedy.c',
  'sampler_advice.c',
  'sentences.c',
  'totals.c',
)
