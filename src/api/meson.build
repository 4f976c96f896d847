api_sources = files(
  'columns.c',
  'handle.c',
  'reading.c',
  'results.c',
  'setup.c',
)
sources += api_sources
