text = ''
foreach name : ['algebra', 'cdfs', 'checks', 'constraints', 'containers', 'continuous', 'discrete',
                'dropped',
                'multivariate', 'ode', 'random', 'rare', 'scalar', 'special']
  text += '"' + fs.read('library' / name + '.def').replace('"', '\\"').replace('\n', '\\n') + '" '
endforeach

sources += configure_file(input: 'library/embedded.c.in', output: 'library.c',
                          configuration: {'TEXT': text})
sources += files(
  'differentiate/differentiate.c',
  'differentiate/tape.c',
  'emit/expressions.c',
  'emit/parts.c',
  'emit/program.c',
  'emit/statements.c',
  'infer/dependences.c',
  'infer/varying.c',
  'ir/ir.c',
  'lower/builtins.c',
  'lower/calls.c',
  'lower/checks.c',
  'lower/expressions.c',
  'lower/functions.c',
  'lower/indexing.c',
  'lower/ode.c',
  'lower/program.c',
  'lower/statements.c',
  'lower/unnormalised.c',
  'lower/values.c',
  'read/ast.c',
  'read/library.c',
  'read/mir.c',
  'read/sexp.c',
  'simplify/fold.c',
  'simplify/fuse.c',
  'simplify/masks.c',
  'simplify/rewrite.c',
  'simplify/simplify.c',
  'simplify/tabulate.c',
  'simplify/target.c',
  'simplify/variables.c',
  'stan.c',
)
