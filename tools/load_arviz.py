#!/usr/bin/env python3
"""load_arviz.py RUN.h5 [STEP_SIZE]: R-hat and ESS of a run, by ArviZ 0.x or 1.x.

Without a step size it takes the one with the most ESS for each evaluation.
"""

import sys

import arviz as az
import numpy as np
import xarray as xr

path = sys.argv[1]
run = az.from_netcdf(path)
groups = [name for name in ("posterior", "log_likelihood", "posterior_predictive") if name in run]
posterior = xr.merge([xr.Dataset(run[name].data_vars) for name in groups])
if "step_size" in posterior.dims:
    if len(sys.argv) > 2:
        step_size = float(sys.argv[2])
    elif posterior.sizes["step_size"] == 1:
        step_size = posterior["step_size"].item()
    else:
        step_size = xr.open_dataset(path, group="curve")["ess_per_eval"].idxmax().item()
    posterior = posterior.sel(step_size=step_size, drop=True)

rhat = az.rhat(posterior)
bulk = az.ess(posterior, method="bulk")
# Left to itself, ArviZ 1.x takes the 11% and 89% quantiles.
tail = az.ess(posterior, method="tail", prob=(0.05, 0.95))

print("variable,rhat,ess_bulk,ess_tail")
for name in posterior.data_vars:
    for index in np.ndindex(rhat[name].shape):
        element = f"[{','.join(str(i + 1) for i in index)}]" if index else ""
        values = (table[name].values[index] for table in (rhat, bulk, tail))
        print(f'"{name}{element}"', *values, sep=",")
