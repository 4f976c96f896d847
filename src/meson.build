# Each folder adds to these lists. Lane sources are built once for each SIMD variant.
sources = []
lane_sources = []
cli_sources = []

foreach folder : ['base', 'lanes', 'parallel', 'input', 'config', 'hdf5', 'store', 'stats',
                  'models', 'stan', 'engine', 'moves', 'adapt', 'samplers', 'import', 'verdict',
                  'reduce', 'run', 'api', 'report', 'cli']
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
core_archive = static_library('core', sources, link_whole: variants, c_args: unwinding + coverage,
                              include_directories: includes, dependencies: libraries)
core = declare_dependency(link_with: core_archive, include_directories: includes,
                          dependencies: hdf5_for_command + libraries)

exports = meson.current_source_dir() / 'api/exports.map'
libmcsweep = shared_library('mcsweep', objects: core_archive.extract_objects(api_sources),
                            link_with: core_archive, dependencies: hdf5_shared + libraries,
                            link_args: '-Wl,--version-script=' + exports, link_depends: exports,
                            version: meson.project_version(), install: true)

# The command holds its own copy of the library, since it uses more than the public names. Each
# shared library that it does without makes it start sooner.
mcsweep = executable('mcsweep', cli_sources, c_args: unwinding, dependencies: core,
                     link_args: '-static-libgcc', install: true)
