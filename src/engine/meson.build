sources += files(
  'engine.c',
  'findings.c',
  'point_text.c',
  'queue.c',
  'sweep.c',
)

lane_sources += files(
  'advance.c',
  'batch.c',
  'layout.c',
  'pilot.c',
  'starts.c',
  'trace.c',
  'unvisited.c',
  'lane_worker.c',
)
