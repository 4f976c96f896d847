subdir('c')
subdir('stan')
subdir('python')

sources += files(
  'callback.c',
  'builtin/list.c',
  'builtin/marginals.c',
  'check/absent.c',
  'check/gradient.c',
  'check/probe.c',
  'check/trial.c',
  'constraint.c',
  'declare.c',
  'integers.c',
  'open.c',
  'point_text.c',
  'rows.c',
  'thread.c',
)

lane_sources += files(
  'builtin/beta.c',
  'builtin/bimodal.c',
  'builtin/funnel.c',
  'builtin/linreg.c',
  'builtin/mixture.c',
  'builtin/normal.c',
  'builtin/student_t.c',
  'constrained.c',
  'streams.c',
  'transform.c',
)
