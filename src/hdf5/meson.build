sources += files(
  'group_write.c',
  'h5.c',
  'heap.c',
  'listing.c',
  'tables.c',
)
