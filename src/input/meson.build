sources += files(
  'columns.c',
  'csv.c',
  'data.c',
  'file.c',
  'item.c',
  'json.c',
  'nested.c',
  'node.c',
  'number.c',
  'table.c',
  'text_stream.c',
  'yaml.c',
)
