"""CmdStan's own programs. Each is built once, in MCSWEEP_STAN or else in build/stan."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from .harness import CMDSTAN, ROOT, march, variants

OPTIMISED = ("STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true", "CXXFLAGS_OPTIM=-O3 -march=native")


def optimised(simd: str) -> tuple[str, ...]:
    """STAN_FLAGS names main.o, which holds the sampler, so a narrower variant gets its own."""
    if simd == variants()[0]:
        return OPTIMISED
    return (*OPTIMISED[:-1], f"CXXFLAGS_OPTIM=-O3 {' '.join(march(simd))}",
            f"STAN_FLAGS=_nochecks_{simd}")


def use_cmdstan() -> None:
    """Gives mcsweep and make the peers' CmdStan, and the compiler that came with it."""
    tools = CMDSTAN.parent
    os.environ["CMDSTAN"] = str(CMDSTAN)
    os.environ["CXX"] = str(next(tools.glob("*-conda-*-g++")))


def stan_program(source: Path, options: tuple[str, ...] = OPTIMISED) -> Path:
    folder = Path(os.environ.get("MCSWEEP_STAN", ROOT / "build/stan")).resolve()
    text = source.read_text()
    program = folder / f"m{hashlib.sha1((text + ' '.join(options)).encode()).hexdigest()[:16]}"
    if program.exists():
        return program
    print(f"Building {source}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    program.with_suffix(".stan").write_text(text)
    use_cmdstan()
    subprocess.run(["make", "-C", CMDSTAN, *options, "PRECOMPILED_HEADERS=true",
                    program], stdout=subprocess.DEVNULL, check=True,
                   env=os.environ | {"PATH": f"{CMDSTAN.parent}:{os.environ['PATH']}"})
    return program
