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

# The C compiler's driver builds this too. It needs no C++ runtime, so all is still linked as C.
rapidjson = dependency('RapidJSON').get_variable(pkgconfig: 'includedir')
sources += custom_target(input: 'json_events.cpp', output: 'json_events.o',
                         depend_files: 'json_events.h',
                         command: [cc.cmd_array(), '-O2', '-DNDEBUG', '-fPIC', '-fno-exceptions',
                                   '-idirafter', rapidjson, '-c', '@INPUT@', '-o', '@OUTPUT@'])
