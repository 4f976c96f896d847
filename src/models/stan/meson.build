texts = ''
foreach name : ['cmdstan.mk', 'cmdstan_prelude.hpp', 'cmdstan_program.cpp']
  literal = fs.read(name).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  texts += '{"' + name + '", "' + literal + '"}, '
endforeach

sources += configure_file(input: 'embedded.c.in', output: 'embedded.c',
                          configuration: {'FILES': texts})
sources += files(
  'bind.c',
  'cmdstan.c',
  'constraints.c',
  'installation.c',
  'load.c',
  'rows.c',
  'setup.c',
  'stanc.c',
)
lane_sources += files('lanes.c')
