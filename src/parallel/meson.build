sources += files(
  'launcher.c',
  'ranks.c',
  'resources.c',
  'shared_file.c',
  'shared_name.c',
  'tally.c',
)
