import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--sanitized", action="store_true", help="the program is built with ASan")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: run only by tools/test --all")
    config.addinivalue_line("markers", "unsanitized: not run on the ASan build")


def pytest_collection_modifyitems(items):
    """The longest compiles go first, or one worker would make them while the others have ended."""
    items.sort(key=lambda item: item.path.name != "test_stan_functions.py")


def pytest_runtest_setup(item):
    if item.get_closest_marker("unsanitized") and item.config.getoption("--sanitized"):
        pytest.skip("run on the release build alone")
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("slow: run by tools/test --all")


def pytest_terminal_summary(terminalreporter):
    """Tallies what the tests have recorded with record_property."""
    tallies = {}
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, holds in report.user_properties:
            tallies.setdefault(name, []).append(holds)
    for name, values in tallies.items():
        terminalreporter.write_line(f"{name}: {sum(values)} of {len(values)}")


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def stanc():
    """CmdStan's folder. tools/test --all installs it."""
    return Path(os.environ.get("CMDSTAN") or pytest.skip("CMDSTAN is not set"))


@pytest.fixture
def cmdstan(stanc, request, monkeypatch):
    """For tests that compile Stan's C++. Their cache outlasts the session, and a precompiled header
    cuts each compile to a third."""
    if not request.config.getoption("--slow") and not request.config.getoption("--sanitized"):
        pytest.skip("compiles C++: run by tools/test --all")
    root = Path(__file__).resolve().parent.parent
    cache = Path(os.environ.get("MCSWEEP_STAN_CACHE", root / "build/stan-cache")).resolve()
    source = root / "src/models/stan"
    recipe = (source / "cmdstan.mk").read_bytes() + (source / "cmdstan_prelude.hpp").read_bytes()
    folder = cache / hashlib.sha1(recipe + bytes(stanc)).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "-s", "-r", "-C", stanc, "-f", root / "tests/stan/header.mk",
                        f"SOURCE={source}", folder / "cmdstan_prelude.hpp.gch"], check=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("CPPFLAGS", f"-iquote {folder}")
    return stanc


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """Gives the environment for the faults that faults.c describes."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("faults.c"), "-o", library,
                    "-D_GNU_SOURCE", "-ldl"], check=True)

    def chosen(**settings):
        return {"LD_PRELOAD": str(library)} | {
            f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}
    return chosen
