# shellcheck shell=bash
# Shared by the scripts beside it: finds or installs what they need, and builds.
#   MCSWEEP_BUILD  the build folder (default: build)
#   PYTHON         the interpreter for tests and linters

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck disable=SC2034 # for those scripts
build=${MCSWEEP_BUILD:-build}
PATH=$PATH:/usr/sbin

# Group, Debian package, conda-forge package, and how to tell that it is there.
requirements() {
    cat <<'TABLE'
build build-essential c-compiler has_header stdio.h
build g++ cxx-compiler has_program c++
build meson meson has_program meson
build ninja-build ninja has_program ninja
build pkg-config pkg-config has_program pkg-config
build openmpi-bin openmpi has_program mpirun
build libopenmpi-dev openmpi has_program mpicc
build libhdf5-openmpi-dev hdf5=*=mpi_openmpi_* has_parallel_hdf5
build libsleef-dev sleef has_library sleef
build libyaml-dev yaml has_library yaml-0.1
build libjansson-dev jansson has_library jansson
build rapidjson-dev rapidjson has_library RapidJSON
build libxxhash-dev xxhash has_library libxxhash
test check check has_library check
test hdf5-tools hdf5=*=mpi_openmpi_* has_program h5repack
test netcdf-bin libnetcdf has_program ncdump
test python3-pytest pytest has_module pytest
test python3-pytest-xdist pytest-xdist has_module xdist
test python3-h5py h5py has_module h5py
test python3-mpmath mpmath has_module mpmath
test python3-netcdf4 netcdf4 has_module netCDF4
test python3-pandas pandas has_module pandas
test python3-scipy scipy has_module scipy
test python3-xarray xarray has_module xarray
lint clang clang has_program clang
lint libomp-dev llvm-openmp clang_links -fopenmp
lint clang-format clang-format has_program clang-format
lint clang-tidy clang-tools has_program clang-tidy
lint shellcheck shellcheck has_program shellcheck
lint python3-flake8 flake8 has_module flake8
lint python3-mypy mypy has_module mypy
all libclang-rt-dev compiler-rt clang_links -fsanitize=address
all gfortran fortran-compiler has_program gfortran
all git git has_program git
all groff-base - has_program groff
all chromium - has_program chromium
all r-cran-hdf5r - has_r_package hdf5r
all r-cran-posterior - has_r_package posterior
all iproute2 - has_program ss
all munge - has_program munged
all slurm-client - has_program sbatch
all slurmctld - has_program slurmctld
all slurmd - has_program slurmd
TABLE
}

has_program() { command -v "$1"; }
has_header() { "${CC:-cc}" -E -include "$1" -x c /dev/null; }
has_library() { pkg-config --exists "$1"; }
has_parallel_hdf5() { has_library hdf5-openmpi || has_program h5pcc; }
has_module() { "$python" -c "import importlib.util as u; assert u.find_spec('$1')"; }
has_r_package() { Rscript -e "find.package('$1')"; }
clang_links() { clang "$1" -x c - -o /dev/null <<<'int main(void) { return 0; }'; }

# An active conda environment counts only if it was made for this project.
in_conda() { [[ -x ${CONDA_PREFIX:-/nonexistent}/bin/h5pcc ]]; }

# Debian's packages serve only its own interpreter, which need not be the first on PATH.
if [[ ${PYTHON:-} ]]; then
    python=$PYTHON
elif ! in_conda && command -v apt-get >/dev/null; then
    python=/usr/bin/python3
else
    python=python3
fi

# find_missing GROUP...: fills the arrays `debian` and `conda`.
find_missing() {
    local group package conda_package probe argument
    debian=() conda=()
    while read -r group package conda_package probe argument; do
        if [[ " $* " == *" $group "* ]] && ! "$probe" "$argument" </dev/null &>/dev/null; then
            debian+=("$package")
            [[ $conda_package == - ]] || conda+=("$conda_package")
        fi
    done < <(requirements)
}

# sudo may ask for a password only where somebody can type it.
as_root() {
    if ((EUID == 0)); then
        "$@"
    elif [[ -t 0 ]]; then
        sudo "$@"
    else
        sudo -n "$@"
    fi
}

install_with_apt() {
    ! in_conda && command -v apt-get >/dev/null || return 1
    ((EUID == 0)) || command -v sudo >/dev/null || return 1
    echo "Installing these Debian packages: $*" >&2
    as_root true || return 1
    # One unreachable source fails the update, though the others may do.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# require GROUP...
require() {
    find_missing "$@"
    ((${#debian[@]})) || return 0
    install_with_apt "${debian[@]}" && return 0
    if ((${#conda[@]} == 0)); then
        echo "Tests that need these Debian packages will be skipped: ${debian[*]}" >&2
        return 0
    fi
    cat >&2 <<TEXT
Some packages are missing, and could not be installed from here.
With root, on Debian or Ubuntu:
    apt-get install ${debian[*]}
Without root, from conda-forge (conda and mamba work too):
    micromamba create -f environment.yml
    micromamba activate mcsweep
The missing ones are called there: ${conda[*]}
TEXT
    exit 1
}

# CmdStan is not in Debian. Sets CMDSTAN, unless it is set or cannot be had.
require_cmdstan() {
    local prefix=$build/cmdstan-env
    [[ -z ${CMDSTAN:-} ]] || return 0
    if [[ ! -x $prefix/bin/cmdstan/bin/stanc ]]; then
        if ! has_program micromamba >/dev/null; then
            echo "Without micromamba, or CMDSTAN, what needs Stan will be skipped." >&2
            return 0
        fi
        echo "Installing CmdStan from conda-forge in $prefix" >&2
        micromamba create -q -y -p "$(realpath -m "$prefix")" -c conda-forge cmdstan=2.39 >/dev/null
    fi
    CMDSTAN=$(realpath "$prefix/bin/cmdstan")
    export CMDSTAN
}

# configure FOLDER [MESON_OPTION]...
configure() {
    local folder=$1 log
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        log=$(meson setup "$folder" "$@" 2>&1)
    elif (($#)); then
        log=$(meson configure "$folder" "$@" 2>&1)
    fi || {
        echo "$log" >&2
        exit 1
    }
}
