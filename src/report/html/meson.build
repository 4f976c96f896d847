assets = {}
foreach kind : ['css', 'js']
  text = import('fs').read('page.' + kind)
  assets += {kind: text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')}
endforeach

sources += configure_file(input: 'assets.c.in', output: 'assets.c', configuration: assets)
sources += files(
  'clutter.c',
  'curves.c',
  'details.c',
  'digest.c',
  'divergences.c',
  'focus.c',
  'glossary.c',
  'headline.c',
  'histograms.c',
  'labels.c',
  'markup.c',
  'mixing.c',
  'modes.c',
  'page.c',
  'panels.c',
  'plot.c',
  'scale.c',
  'scatter.c',
  'table.c',
  'traces.c',
)
