"""`mcsweep reduce` of one variable of 40,000 chains, as ranks share it.

A launch costs each rank the same whatever it reduces, so the cost on a tiny file is taken off.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .harness import CPUS, MCSWEEP, Row, Unavailable, least, run, timed

CHAINS, DRAWS = 40_000, 2500
MEMORY_MB = 12_288  # for all ranks, so that none needs scratch files
WORK = f"reduce, one variable of {CHAINS:,} chains x {DRAWS} draws"
# The kernel adds a child's time and reads to those of the shell that waited for it.
COUNTED = ('"$@" >/dev/null; status=$?; times >cost.$OMPI_COMM_WORLD_RANK; '
           'grep rchar /proc/$$/io >>cost.$OMPI_COMM_WORLD_RANK; exit $status')


@dataclass
class Cost:
    wall: float
    cpu: float  # of the busiest rank
    bytes_read: int


def seconds(text: str) -> float:
    minutes, rest = text.rstrip("s").split("m")
    return 60 * int(minutes) + float(rest)


def cost_of(path: str, ranks: int) -> Cost:
    wall = timed("mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1", "-n",
                 ranks, "bash", "-c", COUNTED, "bash", MCSWEEP, "reduce", path, "--threads", 1,
                 "--memory", f"{MEMORY_MB // ranks}M", "--table", "variables", cpus=CPUS).wall
    counts = [Path(f"cost.{rank}").read_text().split() for rank in range(ranks)]
    return Cost(wall, max(seconds(words[2]) + seconds(words[3]) for words in counts),
                max(int(words[5]) for words in counts))


def sample() -> None:
    for chains, path in [(CHAINS, "many.h5"), (4, "tiny.h5")]:
        run("--model", "normal", "--set", "dim=1", "--step-size", 2.4, "--chains", chains,
            "--warmup", 100, "--draws", DRAWS, output=path, cpus=CPUS)


def bench_two_ranks() -> Iterator[Row]:
    if len(CPUS) < 2:
        raise Unavailable("needs two cores")
    sample()
    whole = [least(lambda: cost_of("many.h5", ranks).wall) for ranks in (1, 2)]
    launch = [least(lambda: cost_of("tiny.h5", ranks).wall) for ranks in (1, 2)]
    yield Row(f"{WORK}, two ranks", (whole[0] - launch[0]) / (whole[1] - launch[1]), "x one",
              f"{whole[0]:.2f} s to {whole[1]:.2f}, of which the launch takes {launch[0]:.2f} "
              f"and {launch[1]:.2f}", at_least=1.7)


def net_cost(ranks: int) -> Cost:
    whole, launch = cost_of("many.h5", ranks), cost_of("tiny.h5", ranks)
    return Cost(whole.wall - launch.wall, whole.cpu - launch.cpu,
                whole.bytes_read - launch.bytes_read)


def bench_many_ranks() -> Iterator[Row]:
    sample()
    one = net_cost(1)
    for ranks in (16, 64):
        most = net_cost(ranks)
        yield Row(f"{WORK}, largest CPU time of {ranks} ranks", most.cpu * ranks / one.cpu,
                  "x an even share", f"{one.cpu:.2f} s to {most.cpu:.3f}", at_most=2)
        yield Row(f"{WORK}, most bytes read by one of {ranks} ranks",
                  most.bytes_read * ranks / one.bytes_read, "x an even share",
                  f"{one.bytes_read / 1e6:.0f} MB to {most.bytes_read / 1e6:.0f}", at_most=1.25)
