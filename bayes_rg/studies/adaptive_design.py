"""The adaptive tests of Doebler (2012), which several studies share."""

import numpy as np

from bayes_rg.cat.engine import Plan, Takers, give_tests
from bayes_rg.cat.results import Z_95
from bayes_rg.core.compiled import Floats
from bayes_rg.errors import InputError

ABILITIES = np.array([-2.0, -1.0, 0.0, 1.0, 2.0])
BIAS_AT = tuple(f"bias_at_{theta:+g}" for theta in ABILITIES)
ESTIMATORS = ("WML", "EAP", "MAP", "ML")


def error_sd(variance: float) -> float:
    """The SD, for a variance that can be one."""
    if variance < 0:
        raise InputError(f"error_variance must be 0 or more, not {variance}.")
    return float(np.sqrt(variance))


def courses(plan: Plan, true: Floats, theta: Floats, rng: np.random.Generator) -> Floats:
    """(N, length, 2): the estimate and its error after each item, with `true` params answering."""
    n, truth = len(theta), np.column_stack([true, np.zeros_like(true)])[None]
    nothing = (np.zeros((n, 1)), 0.0, np.zeros((0, 0), np.int8))
    takers = Takers(theta, np.zeros(n, np.int64), truth, *nothing)
    return give_tests(plan, takers, rng, True).steps[:, :, 2:]


def accuracy(estimates: Floats) -> dict[str, float]:
    """Outcomes from (N, 2) estimates and errors of tests that go through ABILITIES in turn."""
    errors = estimates[:, 0].reshape(-1, len(ABILITIES)) - ABILITIES
    bias = errors.mean(axis=0)
    return {
        "slope": bias @ ABILITIES / (ABILITIES @ ABILITIES),
        "mse": (errors**2).mean(),
        "coverage": (np.abs(errors.ravel()) <= Z_95 * estimates[:, 1]).mean(),
        **dict(zip(BIAS_AT, bias, strict=True)),
    }
