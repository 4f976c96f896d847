project('mcsweep', 'c', version: '0.2.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2',
                          'pkgconfig.relocatable=true'])

cc = meson.get_compiler('c')

# Same seed, same bits: a multiply-add is fused only where the source says so.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-Wshadow',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-DMC_LINKS_SLEEF',
                      '-DMC_VERSION="@0@"'.format(meson.project_version()), language: 'c')

# Debian names its parallel HDF5 after the MPI library. Its shared library loads curl and thirty
# more, which doubles the time of a small job. So the command takes what it uses from the archive.
hdf5 = dependency('hdf5-openmpi', required: false, include_type: 'system')
if hdf5.found()
  hdf5_shared = [hdf5, cc.find_library('hdf5_openmpi_hl')]
  hdf5_for_command = []
  foreach name : ['hdf5_openmpi_hl', 'hdf5_openmpi']
    hdf5_for_command += cc.find_library(name, static: true)
  endforeach
  foreach name : ['z', 'sz', 'curl', 'crypto']
    hdf5_for_command += cc.find_library(name)
  endforeach
else
  hdf5 = dependency('hdf5', language: 'c', include_type: 'system')
  hdf5_shared = [hdf5, cc.find_library('hdf5_hl')]
  hdf5_for_command = hdf5_shared
endif
sleef = dependency('sleef')

libraries = [
  cc.find_library('m'),
  dependency('dl'),
  cc.find_library('iconv', required: false), # conda's header hides that of the C library
  dependency('threads'),
  dependency('openmp'),
  dependency('mpi', language: 'c', include_type: 'system'),
  hdf5.partial_dependency(compile_args: true, includes: true),
  sleef,
  dependency('yaml-0.1'),
  dependency('jansson'),
  dependency('libxxhash'),
]

if host_machine.cpu_family() == 'x86_64'
  simd_flags = {
    'avx512': ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma'],
    'avx2': ['-mavx2', '-mfma'],
    'portable': ['-mfma'],
  }
elif host_machine.cpu_family() == 'aarch64'
  simd_flags = {'neon': [], 'portable': []}
else
  simd_flags = {'portable': []}
endif

includes = include_directories('include', 'src')

subdir('src')
subdir('tests')

data_folder = get_option('datadir') / 'mcsweep'
install_subdir('include/mcsweep', install_dir: get_option('includedir'))
foreach folder : ['configs', 'jobs']
  install_subdir(folder, install_dir: data_folder)
endforeach
install_data('tools/load_arviz.py', 'tools/load_h5py.py', 'tools/load_posterior.R',
             install_dir: data_folder / 'tools')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/mcsweep', strip_directory: true)
install_data('LICENSE', install_dir: get_option('datadir') / 'doc/mcsweep')

# The flags are for models, which include the other headers.
import('pkgconfig').generate(name: 'mcsweep',
                             description: 'The mcsweep library, and headers for writing models',
                             libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lmcsweep'],
                             extra_cflags: ['-ffp-contract=off', '-fno-math-errno'],
                             install_dir: get_option('datadir') / 'pkgconfig')

# The program writes these itself, from its table of settings.
if meson.can_run_host_binaries()
  foreach form, place : {'man': ['mcsweep.1', get_option('mandir') / 'man1'],
                         'completion': ['mcsweep.bash',
                                        get_option('datadir') / 'bash-completion/completions']}
    custom_target(output: place[0], command: [mcsweep, 'help', form], capture: true,
                  env: {'MCSWEEP_MPI': '0'}, install: true, install_dir: place[1])
  endforeach
endif
