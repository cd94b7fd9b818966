"""The mode and curvature of a log density whose quadrature must follow the search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from bayes_rg.core.compiled import Floats
from bayes_rg.core.threads import one_blas_thread

type Objective = Callable[[Floats], tuple[float, Floats]]

MOST_ROUNDS = 12
# In posterior SDs: the largest gradient left at the mode; the farthest move of a round after
# which the quadrature still fits; and the farthest after which the curvature still does.
TOLERANCE, SETTLED, STALE = 0.01, 0.5, 2.0


class Mode(NamedTuple):
    """`root @ root.T` is the inverse curvature at `centre`."""

    centre: Floats
    root: Floats
    found: bool


def find_mode(
    objective: Objective, refocus: Callable[[Floats], None], x: Floats, root: Floats
) -> Mode:
    """Climb from `x` in rounds, each after a `refocus`, and whitened by the last curvature."""
    measured_at, peaked = None, False
    with one_blas_thread(), np.errstate(all="ignore"):  # `_climb` steps back from an overflow
        for round_number in range(MOST_ROUNDS):
            refocus(x)
            if round_number > 1 and (
                measured_at is None or np.abs(np.linalg.solve(root, x - measured_at)).max() > STALE
            ):
                (root, peaked), measured_at = _curvature(objective, x, root), x
            climb = _climb(objective, x, root)
            x = x + root @ climb.x
            flat, near = np.abs(climb.jac).max() < 5 * TOLERANCE, np.abs(climb.x).max() < SETTLED
            if measured_at is not None and flat and near:
                if peaked:
                    return Mode(x, root, True)
                measured_at = None
    return Mode(x, root, False)


def _climb(objective: Objective, x: Floats, root: Floats) -> optimize.OptimizeResult:
    def downhill(z: Floats) -> tuple[float, Floats]:
        value, gradient = objective(x + root @ z)
        if not np.isfinite(value + gradient.sum()):
            return 1e30, np.zeros(len(z))
        return -float(value), -gradient @ root

    options = {"maxiter": 60, "maxcor": 30, "gtol": TOLERANCE, "ftol": 0.0}
    return optimize.minimize(downhill, 0 * x, jac=True, method="L-BFGS-B", options=options)


def _curvature(objective: Objective, x: Floats, root: Floats) -> tuple[Floats, bool]:
    """A root of the inverse curvature, by differences, and whether it is that of a peak."""
    step, gradient = 1e-4, objective(x)[1].copy()
    hessian = np.array([gradient - objective(x + step * column)[1] for column in root.T]) @ root
    values, vectors = np.linalg.eigh((hessian + hessian.T) / (2 * step))
    half = root @ vectors / np.sqrt(np.maximum(np.abs(values), 1e-4))
    sd = np.linalg.norm(half, axis=1, keepdims=True)
    left, sizes, _ = np.linalg.svd(half / sd)
    # The symmetric root keeps each whitened coordinate close to one original coordinate.
    return np.minimum(sd, 2.0) * ((left * sizes) @ left.T), bool(values.min() > 0)
