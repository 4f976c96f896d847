# Everything that mcsweep needs to build and test, without root: see docs/install.md.
name: mcsweep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - meson >=1.0
  - ninja
  - pkg-config
  - openmpi
  - hdf5=*=mpi_openmpi_*
  - sleef
  - yaml
  - jansson
  - rapidjson
  - xxhash
  - zlib
  # For the tests.
  - check
  - fortran-compiler
  - libnetcdf
  - python
  - pytest
  - pytest-xdist
  - h5py
  - mpmath
  - netcdf4
  - pandas
  - scipy
  - xarray
variables:
  # Open MPI loads UCX, whose memory hooks take 0.4 s of every start and serve only large messages.
  UCX_MEM_EVENTS: "no"
