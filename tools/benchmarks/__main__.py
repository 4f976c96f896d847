"""Runs the benchmarks and prints a Markdown table.

A benchmark is a function `bench_NAME() -> Iterator[Row]` in any module of this package. It runs in
an empty folder.
"""

import argparse
import contextlib
import importlib
import multiprocessing
import pkgutil
import tempfile
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import _page
from .harness import Row, Unavailable, hardware


def benchmarks() -> dict[str, Callable[[], Iterator[Row]]]:
    found = {}
    for entry in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not entry.name.startswith("_"):
            module = importlib.import_module(f".{entry.name}", __package__)
            for name, function in vars(module).items():
                if name.startswith("bench_"):
                    found[f"{entry.name}.{name.removeprefix('bench_')}"] = function
    return found


def line_of(row: Row) -> str:
    goal = ""
    if row.at_least is not None:
        goal = f"≥ {row.at_least:g}" + (" **missed**" if row.value < row.at_least else "")
    if row.at_most is not None:
        goal = f"≤ {row.at_most:g}" + (" **missed**" if row.value > row.at_most else "")
    value = f"{row.value:.0f}" if row.value >= 100 else f"{row.value:.3g}"
    return f"| {row.work} | {value} {row.unit} | {goal} | {row.detail} |\n".replace("  |", " |")


def run(name: str, benchmark: Callable[[], Iterator[Row]]) -> str | None:
    """The lines of the table, unless the benchmark had to be skipped."""
    lines = ""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            for line in map(line_of, benchmark()):
                print(line, end="", flush=True)
                lines += line
        except Unavailable as reason:
            print(f"| {name} | skipped | | {reason} |", flush=True)
            return None
    return lines


def main() -> None:
    known = benchmarks()
    parser = argparse.ArgumentParser(prog="tools/bench", epilog="Benchmarks: " + ", ".join(known))
    parser.add_argument("names", nargs="*", help="benchmarks or their first words; default: all")
    parser.add_argument("--write", action="store_true", help="put whole tables into the docs")
    parser.add_argument("--all", action="store_true",
                        help="time every public Stan program, not every fourth; it takes hours")
    options = parser.parse_args()
    chosen = dict.fromkeys(_page.matching(list(known), options.names or [""]))
    if not chosen:
        parser.error("no such benchmark; see --help")
    print(f"{hardware()}\n\n{_page.HEAD}", end="", flush=True)
    rows, failed = {}, []
    for name in chosen:
        # A program's peak memory counts that of its parent, so each starts from a small one.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            outcome = process.submit(run, name, known[name])
        if outcome.exception():
            traceback.print_exception(outcome.exception())
            failed.append(name)
        elif (lines := outcome.result()) is not None:
            rows[name] = lines
        if options.write:
            _page.write(rows, list(known))
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
