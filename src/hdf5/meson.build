sources += files(
  'dates.c',
  'group_write.c',
  'h5.c',
  'heap.c',
  'listing.c',
  'tables.c',
)
