"""libmcsweep as installed, from programs built with pkg-config. Its functions one by one are in
unit/test_library.c."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, call, command, environment, mcsweep, need, table
from test_docs import blocks

pytestmark = pytest.mark.unsanitized

MODEL = """#include <mcsweep/model.h>
struct data { int unused; };
struct parameters { mc_real x; };
static void setup(struct mc_setup *s, struct data *d) { mc_parameter(s, x); }
static mc_real density(const struct data *d, const struct parameters *p)
{
    return -0.5 * p->x * p->x + mc_erf(p->x);
}
MC_MODEL(.setup = setup, .density = density);
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    build, root = PROGRAM.parent.parent, tmp_path_factory.mktemp("installed")
    if not (build / "build.ninja").exists():
        pytest.skip("the program is not in its build folder")
    call(need("meson"), "install", "-C", build, "--no-rebuild", "--destdir", root)
    return root


@pytest.fixture(autouse=True)
def library(installed, monkeypatch):
    folder = next(installed.rglob("mcsweep.pc")).parent
    monkeypatch.setenv("PKG_CONFIG_PATH", str(folder), prepend=os.pathsep)
    return next(installed.rglob("libmcsweep.so"))


def build(compiler, source, *packages):
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "mcsweep", *packages))
    call(need(compiler), "-Wall", "-D_GNU_SOURCE", "-fopenmp", ROOT / "tests/library" / source,
         *flags, "-lm", "-o", "program")


def run_example(name):
    """What an example prints, when it is built by the manual's commands."""
    page = blocks(ROOT / "docs/library.md")
    listed = [block.text for block in page if block.file == name]
    Path(name).write_text(listed[0] if listed else (ROOT / "configs/library" / name).read_text())
    commands, = (block.text for block in page if block.language == "bash" and name in block.text)
    return call("bash", "-ec", commands)


def assert_means_of_the_example(mu, sigma):
    # By quadrature. The Monte Carlo errors are about 0.005.
    assert float(mu) == pytest.approx(5, abs=0.02)
    assert float(sigma) == pytest.approx(0.8240, abs=0.02)


def test_c_program_of_the_manual():
    printed = run_example("fit.c")
    assert_means_of_the_example(*re.findall(r"mean (\S+),", printed))
    assert "converged" in printed.lower()
    assert sorted(os.listdir()) == ["fit", "fit.c"]


def test_fortran_program_of_the_manual():
    need("gfortran")
    assert_means_of_the_example(*run_example("fit.f90").split())


def test_only_the_public_names_are_exported(library):
    header = ROOT / "include/mcsweep/mcsweep.h"
    declared = set(re.findall(r"^(?!typedef)\w.*\b(mcsweep_\w+)\(", header.read_text(), re.M))
    assert set(call("nm", "-Dj", "--defined-only", library).split()) == declared
    module = header.with_suffix(".f90").read_text()
    assert set(re.findall(r"(mcsweep_\w+)\(.*bind\(c\)", module)) == declared
    call("cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", header)


def test_it_cannot_exit_print_or_change_the_process(library):
    used = {name.partition("@")[0] for name in call("nm", "-Dju", library).split()}
    assert not used.intersection({
        "abort", "__assert_fail", "exit", "stdout", "stderr", "puts", "printf", "perror", "setenv",
        "putenv", "unsetenv", "umask", "setitimer", "timer_create", "alarm", "signal", "sigaction",
        "setlocale", "fork", "_exit", "chdir", "setrlimit", "omp_set_num_threads", "MPI_Init",
        "MPI_Init_thread", "MPI_Finalize", "MPI_Abort", "ompi_mpi_comm_world"})


@pytest.mark.slow
def test_the_process_stays_as_the_program_set_it():
    packages = call("pkg-config", "--list-package-names").split()
    build("mpicc", "host.c", "hdf5-openmpi" if "hdf5-openmpi" in packages else "hdf5")
    Path("comma").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\n'
                             "END LC_NUMERIC\n")
    subprocess.run([need("localedef"), "-c", "-i", "comma", "./commas"], capture_output=True)
    if not Path("commas/LC_NUMERIC").exists():
        pytest.skip("localedef cannot make a locale")
    Path("model.c").write_text(MODEL)
    Path("cut.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    Path("draws.csv").write_text("chain,draw,x\n1,1,0.25\n1,2,1.25000000000000000000001\n")
    result = subprocess.run("./program", capture_output=True, text=True, env=environment(
        {"LOCPATH": os.getcwd(), "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "commas"}))
    assert result.returncode == 0 and not result.stderr, result.stderr
    assert result.stdout == "0,75\n"
    assert list(table("curve", "run.h5").step_size) == [1.5, 2.5]
    mcsweep("report", "run.h5")


@pytest.mark.slow
def test_a_model_file_runs_when_the_library_was_loaded_late(library):
    Path("model.c").write_text(MODEL)
    call(sys.executable, "-c", f"""if True:
        import ctypes, os, signal
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        lib = ctypes.CDLL({str(library)!r})
        lib.mcsweep_new.restype, lib.mcsweep_error.restype = ctypes.c_void_p, ctypes.c_char_p
        s = ctypes.c_void_p(lib.mcsweep_new())
        lib.mcsweep_set(s, b"model", b"model.c")
        assert lib.mcsweep_run(s) == 0, lib.mcsweep_error(s)
        open_files = len(os.listdir("/proc/self/fd"))
        assert lib.mcsweep_run(s) == 0 and len(os.listdir("/proc/self/fd")) == open_files
        open("model.c", "a").write("mistake")
        assert lib.mcsweep_run(s) == 2 and b"did not build" in lib.mcsweep_error(s)""")


@pytest.mark.slow
def test_communicators():
    build("mpicc", "ranks.c")
    runs = {}
    for line in call(*command(ranks=4)[:-1], "./program", timeout=200).splitlines():
        what, rank, status, text = line.split("|")
        runs.setdefault(what, [None] * 4)[int(rank)] = (int(status), text)
    assert runs["halves"] == runs["alone"]
    assert [float(mean) for _, mean in runs["halves"]] == pytest.approx([0, 10] * 2, abs=0.05)
    assert runs["all"] == runs["alone"][:1] * 4
    assert runs["summary"] == [(0, "2")] * 4
    for what, status, words in [("stopped", 75, "stopped"), ("unequal", 2, "another array"),
                                ("starved", 1, "out of memory")]:
        assert runs[what] == runs[what][:1] * 4
        assert runs[what][0][0] == status and words in runs[what][0][1], what
