sources += files(
  'aligned.c',
  'csv.c',
  'draws_csv.c',
  'json.c',
  'numbers.c',
  'overview.c',
)

subdir('html')
