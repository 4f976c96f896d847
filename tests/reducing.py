"""Draws that are made up for `mcsweep reduce`, and its verdict on them."""

import json

import numpy as np
import pandas as pd

from support import mcsweep


def normal(chains, draws, seed=1):
    return np.random.default_rng(seed).standard_normal((chains, draws))


def save(variables, path="draws.csv"):
    """A CSV table of arrays x[chain, draw]."""
    chain, draw = np.indices(next(iter(variables.values())).shape)
    columns = {"chain": chain + 1, "draw": draw + 1, **variables}
    frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    frame.to_csv(path, index=False, na_rep="NaN")
    return path


def save_stan(columns, settings=""):
    """CmdStan's CSV files of arrays x[chain, draw], a file for each chain."""
    paths = []
    for chain in range(len(columns["lp__"])):
        paths.append(f"chain{chain + 1}.csv")
        frame = pd.DataFrame({name: values[chain] for name, values in columns.items()})
        with open(paths[-1], "w") as file:
            file.write(f"# stan_version_major = 2\n# model = made_up\n# method = sample\n"
                       f"{settings}# id = {chain + 1}\n{frame.to_csv(index=False)}")
    return paths


class Verdict:
    """Of one run, from the JSON overview that this command prints."""

    def __init__(self, *args, printed=None, **options):
        overview = json.loads(printed or mcsweep(*args, "--format", "json", **options).stdout)
        (verdict,) = overview["verdicts"]
        self.__dict__.update(verdict)
        self.lines, self.text = verdict["text"], " ".join(verdict["text"])
        self.curve = pd.DataFrame(overview["curve"]).set_index("step_size")
        self.variables = pd.DataFrame(overview["variables"])


def sweep(step_sizes, *flags, output="run.h5", **data):
    items = [word for name, value in data.items()
             for word in ["--set", f"{name}={json.dumps(np.asarray(value).tolist())}"]]
    return Verdict("run", "--step-size", step_sizes, "-o", output, "--force", "--threads", 1,
                   *items, *flags)
