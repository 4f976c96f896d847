sources += files(
  'arena.c',
  'decimal.c',
  'error.c',
  'hash.c',
  'spelling.c',
  'io.c',
  'ordering.c',
  'path.c',
  'replace.c',
  'stop.c',
  'text.c',
  'variable.c',
)
