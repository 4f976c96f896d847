#!/usr/bin/env python3
"""load_h5py.py RUN.h5 [STEP_SIZE]: R-hat and ESS of a run, with h5py and NumPy alone.

Without a step size it takes the one with the most ESS for each evaluation. The statistics are those
of Vehtari et al. (2021), for chains that move.
"""

import sys
from statistics import NormalDist

import h5py
import numpy as np

GROUPS = ("posterior", "log_likelihood", "posterior_predictive")


def choose_step(file: h5py.File, wanted: str | None) -> tuple[int, ...]:
    """What comes before the chain in every index."""
    if "step_size" not in file["posterior"]:
        return ()
    grid = list(file["posterior/step_size"])
    if wanted or len(grid) == 1:
        return (grid.index(float(wanted or grid[0])),)
    return (int(np.nanargmax(file["curve/ess_per_eval"])),)


def split(x: np.ndarray) -> np.ndarray:
    half = x.shape[1] // 2
    return np.concatenate([x[:, :half], x[:, -half:]])


def normal_scores(x: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(x, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2
    scores = np.vectorize(NormalDist().inv_cdf)((ranks - 3 / 8) / (x.size + 1 / 4))
    return scores[inverse].reshape(x.shape)


def ratio(x: np.ndarray) -> float:
    return np.sqrt(1 - 1 / x.shape[1] + x.mean(1).var(ddof=1) / x.var(1, ddof=1).mean())


def ess(x: np.ndarray) -> float:
    n = x.shape[1]
    power = np.abs(np.fft.rfft(x - x.mean(1, keepdims=True), 2 * n)) ** 2
    covariance = np.fft.irfft(power.mean(0))[:n] / n
    rho = 1 - (covariance[0] * n / (n - 1) - covariance) / (covariance[0] + x.mean(1).var(ddof=1))
    rho[0] = 1
    pairs = rho[:(n - 2) // 2 * 2].reshape(-1, 2).sum(1)
    end = int(np.argmax(np.append(pairs[:-1], 0) <= 0))
    last = rho[2 * end] if rho[2 * end] > 0 or pairs[end] >= 0 else 0
    tau = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + last
    return x.size / max(tau, 1 / np.log10(x.size))


def diagnose(x: np.ndarray) -> tuple[float, float, float]:
    """Of x[chain, draw]."""
    scores = normal_scores(split(x))
    rhat = max(ratio(scores), ratio(normal_scores(split(np.abs(x - np.median(x))))))
    return rhat, ess(scores), min(ess(split(x <= q)) for q in np.quantile(x, [0.05, 0.95]))


def main() -> None:
    with h5py.File(sys.argv[1], "r", locking=False) as file:
        step = choose_step(file, sys.argv[2] if len(sys.argv) > 2 else None)
        # Past its count, a chain of an unfinished run holds zeros, not draws.
        done = file["chain_stats/draws_done"][step]
        print("variable,rhat,ess_bulk,ess_tail")
        groups = [file[name] for name in GROUPS if name in file]
        for name, dataset in (item for group in groups for item in group.items()):
            if "CLASS" in dataset.attrs:  # the labels of a dimension
                continue
            draws = dataset[step][done > 0, :done[done > 0].min()]
            for index in np.ndindex(draws.shape[2:]):
                element = f"[{','.join(str(i + 1) for i in index)}]" if index else ""
                print(f'"{name}{element}"', *diagnose(draws[(..., *index)]), sep=",")


if __name__ == "__main__":
    main()
