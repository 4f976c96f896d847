"""Runs mcsweep as a user would, and reads what it wrote."""

import io
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("MCSWEEP", ROOT / "build/src/mcsweep")).resolve()

MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# Stacks end at the caller of malloc, or our own leaks in parallel regions would be suppressed too.
SANITIZER_ENVIRONMENT = {
    "ASAN_OPTIONS": "malloc_context_size=2:" + os.environ.get("ASAN_OPTIONS", ""),
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/leaks.supp':print_suppressions=0",
}


def command(*args, ranks=None):
    # Open MPI leaks, from modules that are unloaded before ASan could tell whose fault it is.
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks,
                "-x", "ASAN_OPTIONS=detect_leaks=0"] if ranks else []
    return [str(word) for word in [*launcher, PROGRAM, *args]]


def environment(extra=None):
    return {**os.environ, **MPI_ENVIRONMENT, **SANITIZER_ENVIRONMENT,
            "MCSWEEP_PYTHON": sys.executable, **(extra or {})}


def mcsweep(*args, ranks=None, status=0, env=None, timeout=300, **options):
    """Runs the program and checks its exit status, unless `status` is None."""
    result = subprocess.run(
        command(*args, ranks=ranks), env=environment(env), timeout=timeout,
        stdin=subprocess.DEVNULL, capture_output=True, text=True, **options,
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def call(*words, env=None, **options):
    """What another program prints; it must succeed."""
    result = subprocess.run(list(map(str, words)), env=environment(env), capture_output=True,
                            stdin=subprocess.DEVNULL, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def little_room():
    """As a preexec_fn: no file can grow past 5 kB."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))


def complaint(*args, **options):
    """The one line with which bad input is refused."""
    result = mcsweep(*args, status=2, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def table(name, *args, **options):
    """One of the tables of `mcsweep reduce`."""
    text = mcsweep("reduce", *args, "--table", name, "--format", "csv", **options).stdout
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def arrays(path, groups=("posterior", "sample_stats", "warmup_posterior", "log_likelihood",
                         "posterior_predictive", "warmup_posterior_predictive")):
    """Every dataset of these groups but the dimension scales, by its path."""
    with h5py.File(path, "r", locking=False) as file:
        return {
            f"{group}/{name}": data[...]
            for group in groups if group in file
            for name, data in file[group].items() if not h5py.h5ds.is_scale(data.id)
        }


def assert_same_draws(first, second):
    ours, theirs = arrays(first), arrays(second)
    assert ours and ours.keys() == theirs.keys()
    for name, values in ours.items():
        assert values.shape == theirs[name].shape, name
        assert np.array_equal(values.view(np.uint8), theirs[name].view(np.uint8)), name


def simd_variants():
    """Those that this machine can run."""
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"avx512": "avx512vl", "avx2": "avx2", "neon": "asimd"}
    return [name for name, flag in needs.items() if flag in flags] + ["portable"]


def shared(*parts):
    """Public reference data, which lies beside the checkout if it is there at all."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"{path} is not there")
    return path


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def python_with_arviz(major):
    """MCSWEEP_ARVIZ names more interpreters, between colons."""
    probe = "import importlib.metadata as m; print(m.version('arviz'))"
    for python in [sys.executable, *filter(None, os.environ.get("MCSWEEP_ARVIZ", "").split(":"))]:
        if subprocess.run([python, "-c", probe], capture_output=True).stdout[:1] == major:
            return python
    pytest.skip(f"no Python in MCSWEEP_ARVIZ has ArviZ {major.decode()}.x")
