"""Unconstrained item coordinates in which the posterior is close to normal.

The data pin down an item's proportion correct p far better than its difficulty or asymptote,
which trade off along a curved ridge. So the coordinates are

    log(D a),    logit(p),    logit(c / p),

with p = c + (1 - c) logistic(intercept / sqrt(1 + (D a)^2 / 2.9)). Where c is fixed, the second
is that scaled intercept itself and the third is absent.
"""

from types import ModuleType
from typing import Any

import numpy as np

from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import PROBIT_VARIANCE
from bayes_rg.core.structure import Structure


def to_coordinates(params: Floats, structure: Structure) -> Floats:
    """(J, 3) coordinates of `params`; zero in the third where c is fixed."""
    slope, intercept, _ = params.T
    lower = np.where(structure.free_lower, params[:, 2], 0.0)
    odds = np.exp(intercept / np.sqrt(1 + slope**2 / PROBIT_VARIANCE))
    ratio = np.where(structure.free_lower, lower * (1 + odds) / ((1 - lower) * odds), 1.0)
    return np.column_stack([np.log(slope), np.log((odds + lower) / (1 - lower)), np.log(ratio)])


def from_coordinates(x: Any, free: Any, fixed_lower: Any, xp: ModuleType) -> tuple[Any, ...]:
    """Slope, intercept, c, and each item's log |d(b, c) / d(second, third coordinate)|.

    `xp` is numpy or pytensor.tensor. `free` is 1 where c is estimated, and there
    `fixed_lower` is 0.
    """
    slope = xp.exp(x[:, 0])
    stretch = xp.sqrt(1 + slope**2 / PROBIT_VARIANCE)
    minus_log_rest = xp.log1p(xp.exp(x[:, 2]))
    log_lower = x[:, 2] - minus_log_rest - xp.log1p(xp.exp(-x[:, 1]))
    lower = xp.exp(log_lower)
    log_jacobian = xp.log(stretch) - x[:, 0] + free * (log_lower + xp.log1p(-lower))
    return (
        slope,
        (x[:, 1] - free * minus_log_rest) * stretch,
        free * lower + fixed_lower,
        log_jacobian,
    )


def whitening(params: Floats, cov: Floats, structure: Structure) -> tuple[Floats, Floats]:
    """The free coordinates at `params`, and a square root of their covariance."""
    size, index = structure.size, structure.index
    centre, jacobian = np.zeros(size + 1), np.zeros((size + 1, size + 1))
    centre[index] = to_coordinates(params, structure)
    for k, unit in enumerate(np.eye(3)):
        derivative = to_coordinates(params + 1e-20j * unit, structure).imag / 1e-20
        jacobian[index[:, 1:], index[:, k : k + 1]] = derivative[:, 1:]
    jacobian[index[:, 0], index[:, 0]] = 1 / params[:, 0]
    values, vectors = np.linalg.eigh(jacobian[:-1, :-1] @ cov @ jacobian[:-1, :-1].T)
    # The symmetric root keeps each whitened coordinate close to one original coordinate.
    return centre[:-1], (vectors * np.sqrt(np.clip(values, 1e-8, 4.0))) @ vectors.T
