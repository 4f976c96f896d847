sources += files(
  'array.c',
  'netcdf.c',
  'open.c',
  'pool.c',
  'stan_csv.c',
  'stat_names.c',
  'table.c',
  'text/header.c',
  'text/lines.c',
  'text/parse_rows.c',
  'text/sort_rows.c',
  'unpack.c',
)
