sources += files(
  'aligned.c',
  'csv.c',
  'draws_csv.c',
  'draws_getdist.c',
  'json.c',
  'numbers.c',
  'overview.c',
)

subdir('html')
