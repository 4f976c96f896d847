sources += files(
  'attributes.c',
  'checksums.c',
  'create.c',
  'exact_group.c',
  'extract.c',
  'open_run.c',
  'paths.c',
  'pilot_group.c',
  'read_block.c',
  'run_file.c',
  'run_header.c',
  'schema.c',
  'variable_groups.c',
  'verify.c',
)

lane_sources += files(
  'checksum_kernel.c',
)
