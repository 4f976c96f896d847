"""Runs dynesty at its defaults on a model file.

Prints the CPU seconds of the sampling, the log evidence and its standard error.
"""

import runpy
import sys
import time

import dynesty
import numpy as np

model = runpy.run_path(sys.argv[1])
start = time.process_time()
sampler = dynesty.NestedSampler(model["log_likelihood"], model["prior_transform"],
                                model["parameters"]["x"]["size"], rstate=np.random.default_rng(1))
sampler.run_nested(print_progress=False)
print(time.process_time() - start, sampler.results.logz[-1], sampler.results.logzerr[-1])
