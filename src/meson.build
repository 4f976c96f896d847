# Each folder adds to these lists. Lane sources are built once for each SIMD variant.
sources = []
lane_sources = []
cli_sources = []

foreach folder : ['base', 'lanes', 'parallel', 'input', 'config', 'store', 'stats',
                  'models', 'samplers', 'import', 'verdict', 'reduce', 'run', 'report', 'cli']
  subdir(folder)
endforeach

variant_args = {}
variants = []
foreach simd, flags : simd_flags
  variant_args += {simd: flags + ['-DMC_SIMD_' + simd.to_upper()]}
  variants += static_library('lanes_' + simd, lane_sources, c_args: variant_args[simd],
                             include_directories: includes, dependencies: libraries)
endforeach

# Cleanup attributes must also run when the stack is unwound: see base/guard.h.
unwinding = ['-fexceptions']
coverage = get_option('fuzz') ? ['-fsanitize-coverage=inline-8bit-counters,pc-table'] : []
core = declare_dependency(
  link_with: static_library('core', sources, link_whole: variants, c_args: unwinding + coverage,
                            include_directories: includes, dependencies: libraries),
  include_directories: includes,
  dependencies: libraries,
)

mcsweep = executable('mcsweep', cli_sources, c_args: unwinding, dependencies: core, install: true)
