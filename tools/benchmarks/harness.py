"""What the benchmarks share: running a program on chosen cores, and timing it."""

import contextlib
import csv
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "tools/peers"
MCSWEEP = Path(os.environ.get("MCSWEEP", ROOT / "build/src/mcsweep")).resolve()
CMDSTAN = Path(os.environ.get("MCSWEEP_PEERS", sys.prefix)) / "bin/cmdstan"
EVERYTHING = "--all" in sys.argv
CPUS = sorted(os.sched_getaffinity(0))


class Unavailable(Exception):
    """This machine lacks something that the benchmark needs."""


@dataclass
class Row:
    work: str
    value: float
    unit: str  # such as "x JAX"
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None


@dataclass
class Timing:
    wall: float
    cpu: float
    peak_bytes: int
    stdout: str


def timed(*command: object, cpus: list[int] | None = None, status: int = 0) -> Timing:
    """Runs a whole process, by default on one core."""
    words = list(map(str, command))
    allow_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        # The child inherits this. A launcher such as taskset would add a millisecond of its own.
        os.sched_setaffinity(0, cpus or CPUS[-1:])
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                 env=os.environ | allow_root)
        _, ending, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(ending)
        wall = time.perf_counter() - start
        os.sched_setaffinity(0, CPUS)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != status:
            raise RuntimeError(f"{' '.join(words)} failed:\n{stderr.read()}")
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, stdout.read())


def run(*flags: object, output: str = "run.h5", cpus: list[int] | None = None) -> Timing:
    """A fresh `mcsweep run`."""
    Path(output).unlink(missing_ok=True)
    return timed(MCSWEEP, "run", *flags, "-o", output, cpus=cpus)


def table(name: str, *arguments: object) -> list[dict[str, str]]:
    text = timed(MCSWEEP, "reduce", *arguments, "--table", name, "--format", "csv").stdout
    return list(csv.DictReader(io.StringIO(text)))


def least(measure: Callable[[], float], repeats: int = 3) -> float:
    """Other work on a machine only ever adds time."""
    return min(measure() for _ in range(repeats))


def shared(*parts: str) -> Path:
    """Public data, which lies beside the checkout."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        raise Unavailable(f"needs ../shared/{'/'.join(parts)}")
    return path


def variants() -> list[str]:
    """The SIMD variants of this CPU, widest first."""
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"avx512": "avx512vl", "avx2": "avx2", "neon": "asimd"}
    return [name for name, flag in needs.items() if flag in flags] or ["portable"]


@contextlib.contextmanager
def held_to(simd: str) -> Iterator[None]:
    """Peers started inside use no newer instructions than this variant of ours."""
    limits = {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2", "OPENBLAS_CORETYPE": "Haswell",
              "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}  # NumPy 2.4's names
    before = dict(os.environ)
    os.environ.update(limits if simd == "avx2" else {})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def march(simd: str) -> list[str]:
    """The same for a peer that is compiled."""
    return ["-march=native", *(["-mno-avx512f"] if simd == "avx2" else [])]


def hardware() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else 'CPU'}, {len(CPUS)} cores, {variants()[0]}"
