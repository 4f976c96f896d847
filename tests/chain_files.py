"""Files of chains for the tests that read them."""

import gzip
import io
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from support import mcsweep

FILES = Path(__file__).with_name("files")


def kept(name):
    """A copy of a file in tests/files, in the current folder."""
    plain = FILES / name
    Path(name).write_bytes(plain.read_bytes() if plain.exists()
                           else gzip.decompress((FILES / f"{name}.gz").read_bytes()))
    return Path(name)


def sample(output, *flags, step_size="1,3", chains=3, draws=60, warmup=50):
    mcsweep("run", "--step-size", step_size, "--chains", chains, "--draws", draws,
            "--warmup", warmup, "--threads", 1, "-o", output, *flags)
    return Path(output)


def exported(*args, **options):
    """The draws as mcsweep reads them, and its notes."""
    notes = mcsweep("extract", *args, "-o", "exported.csv", "--force", **options).stderr
    return pd.read_csv("exported.csv", float_precision="round_trip"), notes


def stan_rows(path):
    rows = [line for line in Path(path).read_text().splitlines() if not line.startswith("#")]
    return pd.read_csv(io.StringIO("\n".join(rows)), float_precision="round_trip")


def write_netcdf(path, values, axes, **storage):
    """One variable x, with numbered dimensions."""
    with h5py.File(path, "w") as file:
        x = file.create_dataset("posterior/x", data=values, **storage)
        for index, name in enumerate(axes):
            scale = file.create_dataset(f"posterior/{name}", data=np.arange(values.shape[index]))
            scale.make_scale(name)
            x.dims[index].attach_scale(scale)
    return Path(path)
