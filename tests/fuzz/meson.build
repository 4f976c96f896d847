# fuzz_NAME.c, and the number of inputs in its seeded test run. It starts from seeds/NAME/.
fuzz_targets = {
  'checkpoint': 20000,
  'config': 30000,
  'data': 30000,
  'draws': 15000,
  'emcee': 2000,
  'flags': 30000,
  'stan': 10000,
  'stored': 1000,
}

foreach name, runs : fuzz_targets
  program = executable('fuzz_' + name, 'fuzz_@0@.c'.format(name), 'fuzz.c', 'chains.c',
                       dependencies: core,
                       link_args: '-fsanitize=fuzzer')
  test('fuzz ' + name, find_program('run'), suite: 'fuzz', timeout: 600,
       args: [program, meson.current_source_dir() / 'seeds' / name, runs.to_string()])
endforeach
