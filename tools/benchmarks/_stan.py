"""CmdStan's own programs. Each is built once, in MCSWEEP_STAN or else in build/stan."""

import os
import subprocess
import sys
from pathlib import Path

from .harness import CMDSTAN, ROOT

OPTIMISED = ("STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true", "CXXFLAGS_OPTIM=-O3 -march=native")


def use_cmdstan() -> None:
    """Gives mcsweep and make the peers' CmdStan, and the compiler that came with it."""
    tools = CMDSTAN.parent
    os.environ["CMDSTAN"] = str(CMDSTAN)
    os.environ["CXX"] = str(next(tools.glob("*-conda-*-g++")))


def stan_program(source: Path, name: str, options: tuple[str, ...] = OPTIMISED) -> Path:
    folder = Path(os.environ.get("MCSWEEP_STAN", ROOT / "build/stan")).resolve()
    program = folder / ("optimised" if options else "plain") / f"m{name.replace('-', '_')}"
    copy = program.with_suffix(".stan")
    if program.exists() and copy.read_text() == source.read_text():
        return program
    print(f"Building {program}", file=sys.stderr)
    copy.parent.mkdir(parents=True, exist_ok=True)
    program.unlink(missing_ok=True)
    copy.write_text(source.read_text())
    use_cmdstan()
    subprocess.run(["make", "-C", CMDSTAN, *options, program], stdout=subprocess.DEVNULL,
                   env=os.environ | {"PATH": f"{CMDSTAN.parent}:{os.environ['PATH']}"}, check=True)
    return program
