sources += files(
  'aligned.c',
  'csv.c',
  'draws_csv.c',
  'draws_getdist.c',
  'evidences.c',
  'json.c',
  'numbers.c',
  'overview.c',
)

subdir('html')
