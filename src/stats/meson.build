sources += files(
  'chains.c',
  'clusters.c',
  'eigen.c',
  'ess.c',
  'near_lags.c',
  'order.c',
  'pareto.c',
  'ranks.c',
  'reasons.c',
  'repeats.c',
  'sample_sort.c',
  'scatter.c',
  'selection.c',
  'series.c',
  'sort.c',
  'spectrum.c',
  'spill_array.c',
  'summary.c',
  'sums.c',
  'workspace.c',
)

lane_sources += files(
  'fft.c',
  'lane_kernels.c',
  'normal_scores.c',
)
