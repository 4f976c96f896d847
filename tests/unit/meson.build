# test_NAME.c becomes one program, or one for each SIMD variant if it uses the lane type.
plain_tests = [
  'base',
  'decimal',
  'data',
  'number',
  'settings',
  'stats',
  'run_file',
  'pooling',
  'verdict',
]
lane_tests = [
  'random',
  'hamiltonian',
  'constraints',
  'maths',
]

unit_main = declare_dependency(
  link_with: static_library('unit_main', 'main.c', dependencies: [core, check]),
  dependencies: [core, check],
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
)

foreach name : plain_tests
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: unit_main),
       timeout: 600)
endforeach

# With the shared HDF5, whose own allocations then escape the wrappers.
test('library', executable('test_library', 'main.c', 'test_library.c', link_with: core_archive,
                           include_directories: includes,
                           dependencies: [check, hdf5_shared, libraries],
                           link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc']),
     env: {'OMP_WAIT_POLICY': 'passive'}, timeout: 600)

foreach simd, args : variant_args
  foreach name : lane_tests
    program = executable('test_@0@_@1@'.format(name, simd), 'test_@0@.c'.format(name),
                         c_args: args, dependencies: unit_main)
    test('@0@ (@1@)'.format(name, simd), program, args: simd, timeout: 600)
  endforeach
endforeach
