"""Each input format through `mcsweep reduce`, and each output of `mcsweep extract`.

mcsweep and stansummary are timed as whole processes, the Python peers without their imports.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .harness import CMDSTAN, MCSWEEP, PEERS, Row, Timing, Unavailable, least, run, timed

STAN_SHAPES = [(4, 1000, 10), (4, 1000, 1000), (4, 25_000, 20), (64, 500, 50)]
HELPER = Path(__file__).with_name("_formats.py")


def helper(*arguments: object) -> str:
    return timed(sys.executable, HELPER, *arguments).stdout


def seconds(*command: object) -> float:
    """The least of as many runs as fit in about two seconds."""
    first = timed(*command).wall
    return min(first, least(lambda: timed(*command).wall, max(1, min(20, int(2 / first)))))


def reduce(*files: object) -> float:
    return seconds(MCSWEEP, "reduce", *files, "--table", "variables")


def bench_cmdstan() -> Iterator[Row]:
    stansummary = CMDSTAN / "bin/stansummary"
    if not stansummary.exists():
        raise Unavailable("needs CmdStan")
    for chains, draws, variables in STAN_SHAPES:
        helper("stan", chains, draws, variables)
        files = [f"chain-{chain}.csv" for chain in range(chains)]
        theirs, ours = seconds(stansummary, *files), reduce(*files)
        yield Row(f"reduce, CmdStan CSV: {chains} chains x {draws:,} draws x {variables} variables",
                  theirs / ours, "x stansummary", f"{ours:.3g} s against {theirs:.3g}", at_least=8)


def bench_others() -> Iterator[Row]:
    for kind, path, work, peer in [
        ("table", "draws.csv", "a CSV table", "pandas and ArviZ"),
        ("shuffled", "draws.csv", "a shuffled CSV table", "pandas and ArviZ"),
        ("netcdf", "draws.nc", "compressed netCDF", "ArviZ"),
    ]:
        for chains, draws, variables in [(4, 1000, 300), (8, 50_000, 2)]:
            theirs, ours = float(helper(kind, chains, draws, variables)), reduce(path)
            yield Row(f"reduce, {work}: {chains} chains x {draws:,} draws x {variables} variables",
                      theirs / ours, f"x {peer}", f"{ours:.3f} s against {theirs:.2f}")


def against(peer: str, shape: tuple[int, int, int], theirs: float, ours: float,
            whole: float) -> Row:
    return Row("reduce, {}'s files: {} chains x {:,} rows x {} variables".format(
        peer.split()[0], *shape), theirs / ours, f"x {peer}",
        f"{ours:.3g} s against {theirs:.3g}; {whole / ours:.0f} x if the peer too is timed as a "
        "whole process", at_least=10)


def chains_helper(kind: str, *shape: int) -> Timing:
    return timed(sys.executable, HELPER.with_name("_chains.py"), kind, *shape)


def bench_getdist() -> Iterator[Row]:
    for shape in [(4, 2000, 6), (4, 25_000, 30)]:
        theirs = float(chains_helper("getdist", *shape).stdout.split()[-1])
        files = [f"chains_{chain + 1}.txt" for chain in range(shape[0])]
        yield against("GetDist", shape, theirs, reduce(*files, "--discard", "30%"),
                      chains_helper("getdist").wall)


def bench_emcee() -> Iterator[Row]:
    for shape in [(32, 2000, 3), (64, 10_000, 10)]:
        theirs = float(chains_helper("emcee", *shape).stdout)
        yield against("emcee and ArviZ", shape, theirs, reduce("chains.h5"),
                      chains_helper("emcee").wall)


def bench_coda() -> Iterator[Row]:
    rscript = shutil.which("Rscript", path=Path(sys.executable).parent) or shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", "library(coda)"],
                                     capture_output=True).returncode:
        raise Unavailable("needs R with coda")
    for shape in [(4, 1000, 10), (4, 10_000, 50)]:
        chains_helper("coda", *shape)
        files = ["CODAindex.txt", *(f"CODAchain{chain + 1}.txt" for chain in range(shape[0]))]
        coda = timed(rscript, PEERS / "coda_summary.R", *files)
        yield against("coda", shape, float(coda.stdout), reduce(*files), coda.wall)


def bench_extract() -> Iterator[Row]:
    run("--model", "normal", "--set", "dim=10", "--step-size", 0.7, "--chains", 8,
        "--draws", 25_000)
    for output, peer in [("out.csv", "xarray and pandas"), ("out.nc", "xarray")]:
        ours = least(lambda: timed(MCSWEEP, "extract", "run.h5", "-o", output, "--force").wall)
        theirs = float(helper("extract", "run.h5", f"peer-{output}"))
        yield Row(f"extract, 2 million values to {Path(output).suffix}", theirs / ours, f"x {peer}",
                  f"{ours:.3f} s, synced to disk, against {theirs:.2f}")
