"""CmdStan's files and tables of draws."""

import gzip
import resource
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from chain_files import exported, kept, stan_rows
from support import command, complaint, mcsweep, table

WARMUP_ROWS = 13  # of 25 transitions, thinned by 2


def stan_files():
    return [kept("stan-1.csv"), kept("stan-2.csv")]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_cmdstan_columns_and_warmup():
    files = stan_files()
    ours, notes = exported(*reversed(files))
    theirs = pd.concat([stan_rows(file)[WARMUP_ROWS:] for file in files])
    assert notes == "" and len(ours) == 40
    for name, column in {"mu": "mu", "m[1,2]": "m.1.2", "m[2,1]": "m.2.1", "t:2[1]": "t:2.1",
                         "z.imag": "z.imag", "lp__": "lp__", "treedepth__": "treedepth__"}.items():
        assert list(ours[name]) == list(theirs[column]), name
    assert not any(name.endswith("__") for name in table("variables", *files).variable)

    mcsweep("extract", *files, "-o", "stan.h5")
    with h5py.File("stan.h5") as file:
        assert np.allclose(file["posterior/m"][...].mean((0, 1)),
                           [[110, 120, 130], [210, 220, 230]], atol=1)
        assert list(file["warmup_posterior/mu"][1]) == list(stan_rows(files[1]).mu[:WARMUP_ROWS])
    pd.testing.assert_frame_equal(table("variables", "stan.h5"), table("variables", *files))


@pytest.mark.parametrize("old, new", [
    ("\n", "\r\n"), ("save_warmup = true", "save_warmup = 1"), ("id = 2", "id = 1"),
    ("#     num_warmup = 25", "# warmup=25"),
    ("# stan_version_major", "sep=,\n# stan_version_major"),
])
def test_cmdstan_spellings(old, new):
    files = stan_files()
    expected, _ = exported(*files)
    edit(files[1], old, new)
    assert exported(*files)[0].equals(expected)


@pytest.mark.parametrize("lost_bytes", [1, 2, 40])
def test_a_killed_cmdstan_chain(lost_bytes):
    files = stan_files()
    whole, _ = exported(*files)
    lines = files[1].read_text().splitlines(keepends=True)
    files[1].write_text("".join(lines[:-8])[:-lost_bytes])
    ours, notes = exported(*files)
    assert list(ours.mu) == list(whole.mu[whole[".iteration"] <= 16])
    assert "cut off" in notes and "common length" in notes and "unfinished" in notes


def test_a_cmdstan_chain_killed_in_warmup_is_left_out():
    files = stan_files()
    files[1].write_text("".join(files[1].read_text().splitlines(keepends=True)[:55]))
    ours, notes = exported(*files)
    assert len(ours) == 20 and "no draws" in notes
    assert "no completed draws" in complaint("reduce", files[1])


def test_which_cmdstan_files_are_pooled():
    files = stan_files()
    Path("copy.csv").write_text(files[0].read_text())
    ours, notes = exported(*files, "copy.csv")
    assert len(ours) == 40 and "twice" in notes
    edit(files[1], "#   file =  (Default)", "#   file = other.json")
    assert set(table("variables", *files).run) == {"stan-1.csv", "stan-2.csv"}
    edit(files[1], "method = sample (Default)", "method = variational")
    assert "variational" in complaint("reduce", files[1])


def test_a_table_from_r():
    ours, notes = exported(kept("posterior.csv"))
    theirs = pd.read_csv("posterior.csv", index_col=0, float_precision="round_trip")
    assert notes == "" and ours.equals(theirs[ours.columns].reset_index(drop=True))


def draws_table(chains=3, draws=40):
    chain, draw = np.indices((chains, draws)).reshape(2, -1)
    x, y = np.random.default_rng(1).normal(size=(2, chain.size))
    return pd.DataFrame({"chain": chain, "draw": draw, "x": x, "y": y})


def assert_reads_as(expected, *args):
    ours, notes = exported(*args)
    assert list(ours.columns[3:]) == ["x", "y"]
    assert np.array_equal(ours[["x", "y"]], expected[["x", "y"]], equal_nan=True)
    return notes


SAVINGS = {
    "with an index": lambda t: t.to_csv(),
    "index twice": lambda t: t.reset_index(names="Unnamed: 0").to_csv(),
    "shuffled": lambda t: t.sample(frac=1, random_state=1).to_csv(index=False),
    "draws falling": lambda t: t[::-1].to_csv(index=False),
    "keys last": lambda t: t[["x", "draw", "y", "chain"]].to_csv(index=False),
    "semicolons": lambda t: t.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
    "tabs": lambda t: t.to_csv(index=False, sep="\t", lineterminator="\r"),
    "quoted": lambda t: "\ufeff" + t.to_csv(index=False, quoting=1),
    "title and blank rows": lambda t: "My draws,,,\n,,,\n" + t.to_csv(index=False) + ",,,\n\n",
    "capitals": lambda t: t.rename(columns={"chain": "Chain", "draw": "Iteration"}).to_csv(),
    "cmdstanpy": lambda t: t.rename(columns={"chain": "chain__", "draw": "iter__"}).to_csv(),
    "labels": lambda t: t.assign(chain="chain:" + t.chain.astype(str)).to_csv(),
    "thinned, from below zero": lambda t: t.assign(draw=10.0 * t.draw - 50)[::-1].to_csv(),
    "groups": lambda t: t.assign(z=1).rename(columns={
        "x": "('posterior', 'x')", "y": "('posterior', 'y')", "z": "('prior', 'x')"}).to_csv(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_tables_as_they_are_saved(saving):
    Path("t.csv").write_bytes(SAVINGS[saving](draws_table()).encode())
    assert assert_reads_as(draws_table(), "t.csv") == ""


def test_utf16_longer_than_a_window_reads_as_utf8_does():
    rows = "".join(f"{chain},{draw},{draw * 7 % 11 + chain}.5,\U0001d707\u20ac\n"
                   for draw in range(1, 4001) for chain in (1, 2))
    tables = []
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        with open("t.csv", "w", encoding=encoding) as file:
            file.write("\ufeffchain,draw,\u03bc,note\n" + rows)
        tables.append(mcsweep("reduce", "t.csv", "--threads", "1", "--format", "csv").stdout)
    assert "\u03bc" in tables[0] and tables[1:] == tables[:1] * 2


def test_utf16_text_columns_and_missing_values():
    draws = draws_table()
    draws.loc[[0, 7], "x"] = np.nan
    draws.assign(model="a, b").to_csv("t.csv", encoding="utf-16", sep="\t")
    assert "model holds text" in assert_reads_as(draws, "t.csv")


def test_a_pipe():
    draws_table().to_csv("t.csv")
    piped = subprocess.run(command("reduce", "/dev/stdin"), input=Path("t.csv").read_text(),
                           capture_output=True, text=True, check=True)
    assert piped.stdout == mcsweep("reduce", "t.csv").stdout


@pytest.mark.parametrize("lost_bytes", [21, 30, 42])
def test_a_table_that_was_cut_off(lost_bytes):
    draws = draws_table()
    Path("t.csv").write_text(draws.to_csv(index=False)[:-lost_bytes])
    notes = assert_reads_as(draws[draws.draw < 39], "t.csv")
    assert "line, 121, is cut off" in notes and "common length" in notes


def test_a_last_line_without_its_end_is_kept_unless_it_could_do_harm():
    draws = draws_table()
    draws["y"] *= 1e-15
    text = draws.to_csv(index=False)
    Path("t.csv").write_text(text.rstrip())
    assert "no line end" in assert_reads_as(draws, "t.csv")
    for lost_bytes in [2, 5, 12]:  # each takes the exponent, or part of it
        Path("t.csv").write_text(text[:-lost_bytes])
        assert "is cut off" in assert_reads_as(draws[draws.draw < 39], "t.csv")


@pytest.mark.parametrize("flags", [("--memory", "1M", "--threads", 1), ("--threads", 3)])
def test_a_long_shuffled_table(flags):
    draws = draws_table(7, 6000).round(4)
    draws.sample(frac=1, random_state=1).to_csv("t.csv", index=False, lineterminator="\r\n")
    assert_reads_as(draws, "t.csv", *flags)
    with open("t.csv", "a") as file:
        file.write("9,1,2,oops\n")
    assert "line 42002, column y: 'oops'" in complaint("reduce", "t.csv", *flags)


def test_rows_longer_than_the_window():
    x = np.random.default_rng(1).normal(size=(6, 20_000)).round(5)
    wide = pd.DataFrame(x, columns=[f"x[{i + 1}]" for i in range(x.shape[1])])
    wide.assign(chain=[1, 2] * 3, draw=[1, 1, 2, 2, 3, 3]).to_csv("t.csv")
    mcsweep("extract", "t.csv", "--memory", "1M", "-o", "t.h5")
    with h5py.File("t.h5") as file:
        assert np.array_equal(file["posterior/x"], x.reshape(3, 2, -1).swapaxes(0, 1))


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_table_far_larger_than_memory(tmp_path):
    with open("t.csv", "w") as file:
        file.write("draw,chain,x\n")
        for draw in reversed(range(4000)):
            file.write(f"{draw},".join(["", *(f"{c},{c + draw % 2}\n" for c in range(1000))]))

    def limit():  # the rows take 96 MB
        resource.setrlimit(resource.RLIMIT_DATA, (48 << 20, 48 << 20))
    found = table("variables", "t.csv", "--memory", "16M", "--threads", 1, preexec_fn=limit,
                  env={"TMPDIR": str(tmp_path)})
    assert found["mean"][0] == pytest.approx(500)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.parametrize("contents, cause", [
    (b"", "is empty"),
    (b"2,0.5,0.1\n1,0.7,0.3\n", "looks like weights"),
    (b"draw,x\n1,2\n2,3\n1,4\n", "add a column 'chain'"),
    (b"\x93NUMPY\1\0", "NumPy array"),
    (b"#NEXUS\nbegin trees;\n", "NEXUS"),
    (b"x,logL,logL_birth,nlive\n0.5,-3,-4,100\n", "nested sampling"),
    (b"lp_approx__,lp__,x\n-1.5,-2.5,0.5\n", "no Markov chain"),
    (b"chain,x\n1,2\n", "no column 'draw'"),
    (b"chain,draw\n1,2\n", "no column of a variable"),
    (b"chain,draw,x\n", "no draws"),
    (b"chain,draw,x,x\n1,1,2,3\n", "two columns called x"),
    (b"chain,draw,x\n1,1,2\n1,2,2\n1,1,3\n", "draw 1 of chain 1 twice"),
    (b"chain,draw,x\n1,1,2\n1,2\n1,3,3\n", "line 3 has fewer"),
    (b"chain,draw,x\n1,1,2\n1,2,3,4\n1,3,3\n", "line 3 has more"),
    (b"chain,draw,x\n1,1,2\nchain,draw,x\n2,1,3\n", "line 3 repeats the header"),
    (b"chain,draw,x\n1,1,2\n1.5,2,3\n", "does not number a chain"),
    (b"chain,draw,x\n1,1,2\n1,NA,3\n", "does not number a chain"),
    (b'chain,draw,x\n1,1,2\n1,2,"3\n1,3,4\n', "quote"),
    (gzip.compress(b"chain,draw,x\n", mtime=0), "compressed"),
    (b"CDF\x01\0\0", "netCDF-3"),
    (bytes(range(256)), "neither HDF5 nor text"),
])
def test_refusals(contents, cause):
    Path("t.csv").write_bytes(contents)
    assert cause in complaint("reduce", "t.csv")
