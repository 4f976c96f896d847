"""A straight line with unknown scatter."""

import numpy as np

parameters = {"a": {}, "b": {}, "sigma": {"lower": 0}}


def log_prob(theta, x, y):
    a, b, sigma = theta
    misfit = (y - a - b * x) / sigma
    prior = -(a * a + b * b) / 200 - sigma
    return prior - misfit @ misfit / 2 - len(y) * np.log(sigma)
