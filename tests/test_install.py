"""The way to a working program: the set-up scripts, the source archive and the installed files."""

import os
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, assert_same_draws, call, mcsweep, need

pytestmark = pytest.mark.unsanitized


def only_programs(*names):
    """An environment in which no other programs are found."""
    Path("bin").mkdir()
    for name in ("bash", "cat", "dirname", *names):
        Path("bin", name).symlink_to(need(name))
    return {"PATH": str(Path("bin").resolve())}


@pytest.mark.parametrize("script", ["quickstart", "test"])
def test_scripts_name_what_is_missing_without_apt(script):
    result = subprocess.run([ROOT / "tools" / script], env=only_programs("ninja"),
                            capture_output=True, text=True)
    assert result.returncode == 1
    assert "libsleef-dev" in result.stderr and "environment.yml" in result.stderr
    assert "ninja" not in result.stderr


def test_environment_has_what_the_scripts_ask_for():
    rows = call("bash", "-c", 'source "$0" && requirements', ROOT / "tools/setup.sh").splitlines()
    wanted = {row.split()[2] for row in rows if row.split()[0] in ("build", "test")} - {"-"}
    listed = (ROOT / "environment.yml").read_text().split()
    assert wanted and wanted <= set(listed)


@pytest.mark.slow
def test_quickstart_ends_with_a_report():
    build = PROGRAM.parent.parent
    if not (build / "build.ninja").exists():
        pytest.skip("the program is not in its build folder")
    printed = call(ROOT / "tools/quickstart", env={"MCSWEEP_BUILD": str(build)})
    assert "recommended" in printed.lower()
    assert (build / "mixture.h5").stat().st_size < 100e6
    assert "<svg" in (build / "mixture.html").read_text()


def unpack_archive():
    """Makes the archive of the last commit, and checks that it holds what a clone does."""
    call(need("git"), "clone", ROOT, "clone")
    call("meson", "setup", "build", "-Dtests=disabled", cwd="clone")
    call("meson", "dist", "-C", "clone/build", "--no-tests", "--formats", "gztar")
    (archive,) = Path("clone/build/meson-dist").glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        names = {entry.name.partition("/")[2] for entry in contents if not entry.isdir()}
    assert names == set(call("git", "ls-files", "-z", cwd="clone").split("\0")[:-1])
    os.mkdir("source")
    call("tar", "-xf", archive, "-C", "source", "--strip-components", 1)
    shutil.rmtree("clone")


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="an archive is made from a git clone")
def test_installed_archive_stands_alone():
    unpack_archive()
    call("meson", "setup", "build", "--prefix", Path("first").resolve(), "-Dtests=disabled",
         "-Doptimization=0", cwd="source")
    call("meson", "install", "-C", "source/build")
    shutil.rmtree("source")
    prefix = Path("first").rename("any prefix").resolve()
    program, share = prefix / "bin/mcsweep", prefix / "share"

    # Without optimisation, the draws are still those of the program under test.
    sweep = ["run", share / "mcsweep/configs/mixture.yaml", "--warmup", 50, "--draws", 200]
    call(program, *sweep)
    mcsweep(*sweep, "-o", "expected.h5")
    assert_same_draws("mixture.h5", "expected.h5")

    model = share / "mcsweep/configs/posteriors/kidiq-kidscore_momiq.c"
    call(program, "compile", model, "-o", "model.so")
    Path("data.json").write_text('{"N": 3, "kid_score": [65, 98, 85], "mom_iq": [121, 89, 115]}')
    call(program, "run", "--model", "model.so", "--data", "data.json", "--draws", 20, "--warmup", 0)

    flags = call("pkg-config", "--cflags", "mcsweep", env={"PKG_CONFIG_PATH": share / "pkgconfig"})
    call("cc", "-fsyntax-only", *shlex.split(flags), model)
    assert (share / "man/man1/mcsweep.1").read_text() == call(program, "help", "man")
    assert "complete " in (share / "bash-completion/completions/mcsweep.bash").read_text()
    assert sorted(os.listdir(share / "mcsweep/jobs")) == sorted(os.listdir(ROOT / "jobs"))
