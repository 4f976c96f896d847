"""emcee_run.py MODEL.py WALKERS STEPS OUTPUT.npy: emcee on the log_prob of an mcsweep model."""

import runpy
import sys

import emcee
import numpy as np

model = runpy.run_path(sys.argv[1])
walkers, steps = int(sys.argv[2]), int(sys.argv[3])
dim = model["parameters"]["x"]["size"]
np.random.seed(1)
sampler = emcee.EnsembleSampler(walkers, dim, model["log_prob"], vectorize=model["vectorized"])
sampler.run_mcmc(model["BEST"] + 0.1 * np.random.randn(walkers, dim), steps)
np.save(sys.argv[4], sampler.get_chain())
