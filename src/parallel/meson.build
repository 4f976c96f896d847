sources += files(
  'ranks.c',
  'resources.c',
  'shared_file.c',
  'shared_name.c',
  'tally.c',
)
