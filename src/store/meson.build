sources += files(
  'checksums.c',
  'exact_group.c',
  'extract.c',
  'group_write.c',
  'h5.c',
  'heap.c',
  'listing.c',
  'paths.c',
  'read_block.c',
  'root.c',
  'run_file.c',
  'schema.c',
  'skeleton.c',
  'space.c',
  'tables.c',
  'verify.c',
)

lane_sources += files(
  'checksum_kernel.c',
)
