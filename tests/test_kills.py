"""Each kind of run is killed at random moments, and goes on to the bits of an unbroken one.
MCSWEEP_KILLS sets the number of kills for each kind."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from running import draws_done, files, kill, launched, wait_until
from support import PROGRAM, ROOT, arrays, assert_same_draws, call, command, table

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

KILLS = int(os.environ.get("MCSWEEP_KILLS", 2))
MODELS = {
    "fit.py": """
parameters = {"a": {}, "sigma": {"lower": 0}}
def log_prob(theta): return -0.5 * (theta[0] / theta[1]) ** 2 - theta[1]
def generate(theta, rng): return {"y_rep": rng.normal(theta[0], theta[1], 2)}
""",
    "counts.py": """
parameters = {"k": {"integer": True, "lower": 0, "upper": 20}, "x": {}}
vectorized = True
def log_prob(theta): return -0.1 * (theta[:, 0] - 7) ** 2 - 0.5 * (theta[:, 1] - theta[:, 0]) ** 2
""",
}
KINDS = {
    "python": "--model fit.py --chains 4 --warmup 300 --draws 600",
    "stan": "{root}/configs/sites.yaml --chains 8 --warmup 500 --draws 200 --thin 40",
    "library": "--chains 5 --warmup 5000 --draws 2000 --thin 20",
    "pilot": "--pilot auto --sampler jump --chains 9 --draws 1000 --thin 300",
    "pilot and waves": "--pilot auto --step-size 0.5:4:4 --chains 8 --draws 5000 --thin 100 "
                       "--keep best --max-disk 6M",
    "shard": "--step-size auto --shard 2/3 --chains 40 --warmup 1e5 --draws 500 --thin 3000",
    "low_rank": "--model normal --set dim=60 --set rho=0.9 --sampler nuts --metric low_rank "
                "--chains 5 --warmup 500 --draws 200",
    "generated": "{root}/configs/predictive.yaml --warmup 4000 --draws 200 --thin 100 "
                 "--save-warmup",
    "smc": "--sampler smc --chains 9 --draws 300 --thin 200",
    "rjmcmc": "{root}/configs/sinusoids.yaml --chains 5 --warmup 500 --draws 1000",
    "integers": "--model counts.py --chains 9 --warmup 500 --draws 3000",
    "angles": "--model {root}/tests/models/angles.c --set kappa=[0.5,3] --set second=[0,2] "
              "--set numbers=1 --set mu=3 --set bounds=[-3,3] --chains 9 --draws 500 "
              "--thin 200",
}


def program_for(kind, request):
    """Gives the words that start a run on so many ranks."""
    if kind == "stan":
        request.getfixturevalue("stanc")
    if kind != "library":
        return lambda ranks: command("run", ranks=ranks)
    if not PROGRAM.with_name("libmcsweep.so").exists():
        pytest.skip("the program is not in its build folder")
    call("cc", ROOT / "tests/library/fit.c", "-I", ROOT / "include", "-L", PROGRAM.parent,
         f"-Wl,-rpath,{PROGRAM.parent}", "-lmcsweep", "-o", "program")
    return lambda ranks: ["./program", "run"]


def await_start(process, output):
    """The model is loaded by the time that the output, or its pilot, is locked."""
    def locks():
        with contextlib.suppress(FileNotFoundError):
            return {(path, path.stat().st_mtime_ns) for path in Path().glob(f"{output}*.lock")}
    stale = locks()
    wait_until(lambda: process.poll() is not None or locks() != stale)


def assert_same_run(path, reference):
    assert_same_draws(path, reference)
    ours, theirs = (arrays(name, ["chain_stats", "pilot"]) for name in (path, reference))
    for name in theirs.keys() - {"chain_stats/seconds"}:
        assert np.array_equal(ours[name], theirs[name], equal_nan=True), name
    assert table("curve", path).equals(table("curve", reference))
    assert [name for name in files() if name.startswith(path)] == [path]


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_goes_on_to_the_same_bits(kind, request, faults):
    for name, text in MODELS.items():
        Path(name).write_text(text)
    program = program_for(kind, request)
    flags = [word.format(root=ROOT) for word in KINDS[kind].split()]
    chance = random.Random(kind)

    def attempt(output, ranks=None, threads=1, **fault):
        return launched([*program(ranks), *flags, "--output", output, "--threads", str(threads),
                         "--checkpoint_every", "0.01s"],
                        env={**faults(**fault), "OMP_WAIT_POLICY": "passive"})

    with attempt("unbroken.h5") as process:
        await_start(process, "unbroken.h5")
        begun = time.monotonic()
        assert process.wait() == 0, process.stderr.read()
    seconds = time.monotonic() - begun

    def settle(process):
        assert process.returncode in (0, -signal.SIGKILL), process.stderr.read()
        if process.returncode == 0:
            assert_same_run("run.h5", "unbroken.h5")
            Path("run.h5").unlink()
        else:
            print("killed with", {name: draws_done(name) if name.endswith("partial") else None
                                  for name in files() if name.startswith("run.h5")})
        return process.returncode != 0

    kills = 0
    while kills < KILLS:
        # A random time seldom falls between two writes, so every other kill picks a write.
        fault = {"kill_at": int(np.exp(chance.uniform(3, 7)))} if kills % 2 else {}
        ranks = None if fault else chance.choice([None, None, None, 2])
        with attempt("run.h5", ranks, chance.randint(1, 2), **fault) as process:
            await_start(process, "run.h5")
            if fault:
                process.wait()
            else:
                time.sleep(seconds * chance.random())
                kill(process)
            kills += settle(process)
    with attempt("run.h5") as process:
        process.wait()
        assert not settle(process)
