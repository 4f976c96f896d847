text = import('fs').read('worker.py').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
sources += configure_file(input: 'worker.c.in', output: 'worker.c', configuration: {'TEXT': text})
sources += files(
  'data.c',
  'declarations.c',
  'load.c',
  'process.c',
)
