"""Compiling, caching and loading users' models, with their own sources and libraries."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import (ROOT, arrays, assert_same_draws, call, command, complaint, environment,
                     mcsweep, need, simd_variants)

SHORT = ["--step-size", 1, "--chains", 4, "--warmup", 0, "--draws", 20]

MODEL = """
#include <mcsweep/model.h>
#include "centre.h"
struct data {};
struct parameters { mc_real x; };
static void setup(struct mc_setup *s, struct data *d) { mc_parameter(s, x); }
mc_real density(const struct data *d, const struct parameters *p)
{
    return -mc_square(p->x - CENTRE) + 0 * mc_sin(p->x);
}
MC_MODEL(.setup = setup, .density = density);
"""

POINTWISE = """
#include <mcsweep/model.h>
%s
double misfit(double x, double *slope);
struct data {};
struct parameters { double x; };
static void setup(struct mc_setup *s, struct data *d) { mc_parameter(s, x); }
static double gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    return misfit(p->x, &g->x);
}
MC_POINTWISE_MODEL(.setup = setup, .gradient = gradient);
"""
MISFIT = "double misfit(double x, double *slope) { x -= %s; *slope = -2 * x; return -x * x; }\n"


def write_model(folder=".", centre=1):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "centre.h").write_text(f"#define CENTRE {centre}\n")
    Path(folder, "model.c").write_text(MODEL)
    return Path(folder, "model.c")


def build_library(path, source):
    subprocess.run([*"cc -shared -fPIC -x c - -o".split(), path], input=source, text=True,
                   check=True)


def centre_of(model, *flags, **options):
    """What a run shows the centre of the density -(x - centre)^2 to be."""
    mcsweep("run", "--model", model, *SHORT, "-o", "run.h5", "--force", *flags, **options)
    draws = arrays("run.h5")
    x, lp = draws["posterior/x"].ravel(), draws["sample_stats/lp"].ravel()
    return round(np.polyfit(x, lp + x * x, 1)[0] / 2, 6)


@pytest.fixture
def counted(tmp_path):
    """The environment in which each compilation adds a line to the file `compiled`."""
    compiler = tmp_path / "counting cc"
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *" -c "*) echo >>"{tmp_path}/compiled";; esac\n'
                        'exec cc "$@"\n')
    compiler.chmod(0o755)
    return {"CC": str(compiler)}


def compilations():
    return Path("compiled").read_text().count("\n")


def test_the_cache_follows_the_includes(counted):
    model = write_model("a 'b' $(touch c) #d;e")
    assert centre_of(model, env=counted, ranks=2) == 1
    assert centre_of(model.resolve(), env=counted) == 1
    assert compilations() == 1
    write_model(model.parent, centre=2)
    assert "model" in mcsweep("run", "--model", model, *SHORT, "-o", "run.h5", env=counted,
                              status=2).stderr
    assert centre_of(model, env=counted) == 2
    assert compilations() == 2 and not Path("c").exists()


def test_the_cache_follows_includes_that_the_environment_finds():
    Path("model.c").write_text(MODEL)
    env = {"C_INCLUDE_PATH": str(Path("headers").resolve())}
    for centre in 1, 2:
        write_model("headers", centre)
        assert centre_of("model.c", env=env) == centre


@pytest.mark.unsanitized
def test_jobs_that_start_together_compile_once(counted):
    model = write_model()
    jobs = [subprocess.Popen(command("run", "--model", model, *SHORT, "-o", f"{job}.h5"),
                             env=environment(counted), stdout=subprocess.DEVNULL)
            for job in range(4)]
    assert [job.wait() for job in jobs] == [0] * 4 and compilations() == 1
    assert_same_draws("0.h5", "3.h5")


@pytest.mark.unsanitized
def test_a_damaged_or_unwritable_cache_does_no_harm(tmp_path):
    model, cache = write_model(), {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    centre_of(model, env=cache)
    library, = tmp_path.glob("cache/mcsweep/*/*.so")
    library.write_bytes(library.read_bytes()[:5000])
    assert centre_of(model, env=cache) == 1
    assert centre_of(model, env={"XDG_CACHE_HOME": str(model.resolve())}) == 1


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_cache_drops_what_is_old_or_beyond_its_size(tmp_path):
    root, cache = tmp_path / "cache/mcsweep", {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def aged(name, days, size=0):
        path = root / name
        path.parent.mkdir(exist_ok=True)
        with open(path, "ab") as file:
            file.truncate(size or file.tell())
        for member in path, path.parent:
            os.utime(member, (time.time() - days * 86400,) * 2)
        return path

    model = write_model("used")
    centre_of(model, env=cache)
    used = aged(next(root.glob("*/*.so")), 200)
    centre_of(model, env=cache)
    a, b, c = (letter * 16 for letter in "abc")
    kept = [used, aged(f"{a}/{a}.so", 2, 6 * 10**8), aged("mine/model.so", 200)]
    dropped = [aged(f"{a}/{b}.so", 3, 6 * 10**8), aged(f"{b}/{a}.so", 100),
               aged(f"{c}/inputs", 5).parent]
    centre_of(write_model("new"), env=cache)
    assert all(path.exists() for path in kept) and not any(path.exists() for path in dropped)


@pytest.mark.unsanitized
def test_a_cache_that_may_hold_no_programs(tmp_path):
    Path("cache").mkdir()
    jail = [need("unshare"), "-rm", "sh", "-c",
            'mount -t tmpfs -o noexec none cache && exec "$@"', "sh"]
    if subprocess.run([*jail, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount in a namespace")
    subprocess.run([*jail, *command("run", "--model", write_model(), *SHORT)], check=True,
                   env=environment({"XDG_CACHE_HOME": str(tmp_path / "cache")}))


@pytest.mark.slow
def test_a_library_needs_no_symbol_of_ours_and_may_be_overwritten_in_use():
    Path("model.c").write_text(MODEL.replace('#include "centre.h"', "#define CENTRE 1"))
    mcsweep("compile", "model.c")
    assert "Sleef" not in call("nm", "-Du", "model.so")
    flags = [*SHORT, "--thin", "1e9", "--threads", 1, "--max-time", "0.5s"]
    with subprocess.Popen(command("run", "--model", "model.so", *flags), env=environment(),
                          stderr=subprocess.PIPE) as job:
        assert b"model.so" in job.stderr.readline()
        Path("model.so").write_bytes(b"")
        assert job.wait() == 75


@pytest.mark.slow
def test_children_are_no_ranks_and_sigchld_may_be_ignored():
    Path("cc").write_text('#!/bin/sh\nenv >>seen\nexec cc "$@"\n')
    Path("cc").chmod(0o755)
    compiler = {"CC": str(Path("cc").resolve())}
    assert centre_of(write_model(), env=compiler, ranks=2) == 1
    assert not re.search(r"^(PMIX?_|OMPI_COMM_WORLD)", Path("seen").read_text(), re.MULTILINE)
    assert centre_of(write_model(centre=2),
                     preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)) == 2


def test_a_library_serves_every_variant_without_a_compiler():
    model = write_model("source")
    mcsweep("run", "--model", model, *SHORT, "-o", "source.h5")
    assert mcsweep("compile", model).stdout == "model.so\n"
    shutil.rmtree("source")
    for simd in simd_variants():
        mcsweep("run", "--model", "model.so", *SHORT, "--simd", simd, "-o", f"{simd}.h5",
                env={"PATH": ""})
        assert_same_draws("source.h5", f"{simd}.h5")
    mcsweep("run", "--model", "model.so", *SHORT[:-1], 30, "-o", "source.h5")
    Path("cut.so").write_bytes(Path("model.so").read_bytes()[:5000])
    assert "not a whole shared library" in complaint("run", "--model", "cut.so")


def test_a_missing_compiler_is_named():
    assert "mcsweep compile" in complaint("run", "--model", write_model(), env={"CC": "no-cc"})


def test_compiler_errors_are_shown_once_as_they_are():
    result = mcsweep("run", "--model", write_model(centre="oops"), status=2, ranks=2)
    assert len(re.findall(r"error: .*oops", result.stderr)) == 1
    assert "did not build" in result.stderr


@pytest.mark.parametrize("source, cause", [
    ("const unsigned mc_plugin_portable[4] = {999};", "other.so was built for ABI version 999"),
    ("int unrelated;", "holds no mcsweep model"),
])
def test_foreign_libraries_are_refused(source, cause):
    build_library("other.so", source)
    assert cause in complaint("run", "--model", "other.so")


def test_a_likelihood_in_cxx():
    need("c++")
    Path("model.c").write_text(POINTWISE % 'MC_SOURCES("my misfit.cpp"); MC_FLAGS("-DCENTRE=3");')
    source = '#include <new>\nstatic double *centre = new double(CENTRE);\nextern "C" '
    Path("my misfit.cpp").write_text(source + MISFIT % "*centre")
    assert centre_of("model.c") == 3
    assert "gradient agrees" in mcsweep("check", "--model", "model.c").stdout


@pytest.mark.slow
def test_a_likelihood_in_fortran_with_a_module():
    need("gfortran")
    Path("model.c").write_text(POINTWISE % 'MC_SOURCES("constants.f90", "misfit.f");')
    Path("misfit.f").write_text("""\
      real(8) function misfit(x, slope) bind(c)
      use constants
      real(8), value :: x
      real(8) slope
      slope = -2 * (x - centre)
      misfit = -(x - centre)**2
      end
""")
    for centre in (4, 5):
        Path("constants.f90").write_text(
            f"module constants\nreal(8), parameter :: centre = {centre}\nend module\n")
        assert centre_of("model.c") == centre
    assert not list(Path().glob("*.mod"))


@pytest.mark.unsanitized
def test_a_likelihood_in_a_library():
    Path("lib").mkdir()
    Path("model.c").write_text(POINTWISE % "")
    assert "MC_LIBRARIES" in complaint("run", "--model", "model.c")
    Path("model.c").write_text(POINTWISE % 'MC_LIBRARIES("-Llib", "-lmisfit");')
    for centre in (6, 7):
        build_library("lib/libmisfit.so", MISFIT % centre)
        assert centre_of("model.c") == centre


@pytest.fixture(scope="module")
def thread_safe(tmp_path_factory):
    model = tmp_path_factory.mktemp("safe") / "safe.c"
    model.write_text("#define THREAD_SAFETY .thread_safe = true\n"
                     f'#include "{ROOT}/tests/models/pointwise.c"\n')
    return model


def test_a_pointwise_model_shares_threads_only_if_it_says_so(thread_safe):
    for model in (ROOT / "tests/models/pointwise.c", thread_safe):
        result = mcsweep("run", "--model", model, *SHORT, "--threads", 2)
        calls, overlaps = map(int, Path("counts").read_text().split())
        assert calls == 4 * (1 + 20)
        assert (overlaps > 0) == (model == thread_safe) == ("use ranks" not in result.stderr)
    assert_same_draws("pointwise.h5", "safe.h5")


def test_a_false_claim_of_thread_safety_is_found(thread_safe):
    assert "two threads" in complaint("check", "--model", thread_safe, "--set=racy=1", *SHORT)
