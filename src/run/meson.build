sources += files(
  'checkpoint.c',
  'defaults.c',
  'disk.c',
  'earlier.c',
  'engine.c',
  'estimate.c',
  'fill.c',
  'identity.c',
  'init.c',
  'lock.c',
  'nan_report.c',
  'plan.c',
  'point_text.c',
  'queue.c',
  'run.c',
  'session.c',
  'signals.c',
  'status.c',
  'sweep.c',
  'waves.c',
)

lane_sources += files(
  'advance.c',
  'starts.c',
  'trace.c', 'unvisited.c',
  'worker.c',
)
