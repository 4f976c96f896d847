fs = import('fs')

headers = ''
foreach name : ['abi', 'counts', 'densities', 'elementary', 'entry', 'lanes', 'maths', 'matrices',
                'model', 'ode', 'regression', 'setup', 'special', 'stan', 'stan_entry', 'stan_maths', 'stan_ode',
                'stan_runtime', 'stan_squares', 'terms', 'variates']
  text = fs.read(meson.project_source_root() / 'include/mcsweep' / name + '.h')
  literal = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  headers += '{"' + name + '.h", "' + literal + '"}, '
endforeach

variant_flags = ''
foreach simd, flags : simd_flags
  variant_flags += '{"@0@", "@1@ -DMC_SIMD_@2@"}, '.format(simd, ' '.join(flags), simd.to_upper())
endforeach

sources += configure_file(input: 'embedded.c.in', output: 'embedded.c',
                          configuration: {'HEADERS': headers, 'VARIANTS': variant_flags})
sources += files(
  'arrange.c',
  'build.c',
  'cache.c',
  'calls.c',
  'exact.c',
  'files.c',
  'index_check.c',
  'library.c',
  'load.c',
  'notes.c',
  'prune.c',
  'setup.c',
  'sharing.c',
  'toolchain.c',
)
lane_sources += files('conditional.c', 'sleef_table.c')
