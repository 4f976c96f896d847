sources += files(
  'exchange.c',
  'launcher.c',
  'maxima.c',
  'ranks.c',
  'resources.c',
  'shared_file.c',
  'shared_name.c',
)
