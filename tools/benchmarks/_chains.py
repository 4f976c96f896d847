"""KIND CHAINS DRAWS VARIABLES writes chains as that tool does. For getdist and emcee it prints the
seconds that they take from the files to means, intervals, R-hat and ESS. KIND alone does only that
work, on the files that are there, as a user's script would."""

import sys
import time
from pathlib import Path

import numpy as np


def write_getdist(root: str, x: np.ndarray) -> None:
    weights = np.random.default_rng(2).geometric(0.3, x.shape[:2])
    for chain, rows in enumerate(x):
        np.savetxt(f"{root}_{chain + 1}.txt", np.c_[weights[chain], (rows**2).sum(1) / 2, rows],
                   "%15.7E")
    Path(f"{root}.paramnames").write_text("".join(f"p{i}\n" for i in range(x.shape[2])))


def summarise_getdist(root: str) -> None:
    import getdist

    getdist.chains.print_load_details = False
    samples = getdist.loadMCSamples(f"./{root}", no_cache=True, settings={"ignore_rows": 0.3})
    samples.getMargeStats()
    samples.getConvergeTests(what=("MeanVar", "GelmanRubin", "CorrLengths"))


def write_emcee(root: str, x: np.ndarray) -> None:
    import emcee

    backend = emcee.backends.HDFBackend(f"{root}.h5")
    backend.reset(len(x), x.shape[2])
    backend.grow(x.shape[1], None)
    with backend.open("a") as file:
        file["mcmc/chain"][...] = x.swapaxes(0, 1)
        file["mcmc/log_prob"][...] = -(x**2).sum(2).T / 2
        file["mcmc"].attrs["iteration"] = x.shape[1]


def summarise_emcee(root: str) -> None:
    import arviz as az
    import emcee

    az.summary(emcee.backends.HDFBackend(f"{root}.h5", read_only=True).get_chain().swapaxes(0, 1))


def write_coda(x: np.ndarray) -> None:
    _, draws, variables = x.shape
    Path("CODAindex.txt").write_text(
        "".join(f"p[{i + 1}] {i * draws + 1} {(i + 1) * draws}\n" for i in range(variables)))
    for chain, rows in enumerate(x):
        np.savetxt(f"CODAchain{chain + 1}.txt",
                   np.c_[np.tile(np.arange(draws) + 1, variables), rows.T.ravel()], "%d  %.6g")


def make_draws(shape: list[int]) -> np.ndarray:
    from scipy.signal import lfilter

    noise = np.random.default_rng(1).standard_normal(shape)
    return np.asarray(lfilter([0.6], [1, -0.8], noise, axis=1))


kind, sizes = sys.argv[1], list(map(int, sys.argv[2:]))
if kind == "coda":
    write_coda(make_draws(sizes))
    sys.exit()
write, summarise = {"getdist": (write_getdist, summarise_getdist),
                    "emcee": (write_emcee, summarise_emcee)}[kind]
if sizes:
    draws = make_draws(sizes)
    write("warm", draws[:, :300, :2])
    summarise("warm")
    write("chains", draws)
start = time.process_time()
summarise("chains")
print(time.process_time() - start)
