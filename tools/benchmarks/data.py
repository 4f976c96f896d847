"""Loading data, as the whole of a run of one draw, beside pandas and Python's json."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from .harness import Row, least, run

ROWS = 1_000_000


def compare(work: str, path: str, peer: str, read: Callable[[str], object],
            times_faster: float | None = None) -> Row:
    def peer_seconds() -> float:
        start = time.process_time()
        read(path)
        return time.process_time() - start

    ours = least(lambda: run("--model", "linreg", "--data", path, "--step-size", 1, "--chains", 1,
                             "--warmup", 0, "--draws", 1).cpu)
    theirs = least(peer_seconds, 2)
    megabytes = Path(path).stat().st_size / 1e6
    if times_faster:
        return Row(f"loading {work}", theirs / ours, f"x {peer}",
                   f"{megabytes:.0f} MB in {ours:.2f} s", at_least=times_faster)
    return Row(f"loading {work}", ours, "s",
               f"{megabytes:.0f} MB; {theirs / ours:.1f} x {peer}", at_most=1)


def bench_million_rows() -> Iterator[Row]:
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"x": random.normal(size=ROWS), "y": random.normal(size=ROWS)})
    frame.to_csv("plain.csv", index=False)
    yield compare("a million rows of CSV, 17 digits", "plain.csv", "pandas", pd.read_csv)

    sheet = frame.round(4).assign(site="North; upper", day="2024-05-17")
    sheet.to_csv("sheet.csv", sep=";", decimal=",", lineterminator="\r\n")
    yield compare("the same with text, quotes and decimal commas", "sheet.csv", "pandas",
                  partial(pd.read_csv, sep=";", decimal=","))

    Path("data.json").write_text(json.dumps(frame.to_dict("list")))
    yield compare("the same as JSON", "data.json", "Python's json",
                  lambda path: json.loads(Path(path).read_text()), times_faster=2)
