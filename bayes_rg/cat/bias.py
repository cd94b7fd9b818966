"""Doebler's expected bias."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayes_rg.cat.generators import difficulty_distribution
from bayes_rg.cat.pool import Pool
from bayes_rg.core.compiled import Floats
from bayes_rg.errors import InputError, require_number

EVEN_NODES = np.linspace(-20, 20, 20_001)


def expected_bias(y: ArrayLike, pool: Any = "normal", error: Any = 0.5) -> Floats:
    """The mean error of a difficulty that is estimated at `y`: Doebler's equation 7.

    It approximates the bias of a long adaptive test at ability `y`. It is NaN where no estimate
    can be `y`.

    Parameters
    ----------
    pool
        The true difficulties: a shape of `make_pool`, a frozen scipy distribution, a density
        function, a `Pool`, or the numbers themselves.
    error
        The estimate less the truth: the SD of a normal, a distribution, or a density function.

    Examples
    --------
    >>> expected_bias([-2, 0, 1], "normal", error=1.0).round(6) + 0.0
    array([-1. ,  0. ,  0.5])
    """
    from scipy import special, stats

    if isinstance(error, Real):
        require_number("The SD of the error", error, 0)
        error = stats.norm(0, error)
    if isinstance(pool, str):
        pool = difficulty_distribution(pool)
    log_error, error_nodes = _density(error, "error")
    if hasattr(pool, "logpdf") or callable(pool):
        log_pool, pool_nodes = _density(pool, "pool")
    else:
        log_pool, pool_nodes = None, np.ravel(pool.items["b"] if isinstance(pool, Pool) else pool)
        if pool_nodes.dtype.kind not in "iuf" or not np.isfinite(pool_nodes).all():
            raise InputError("pool must be a shape, a distribution, a Pool or finite difficulties.")

    def at(estimate: float) -> float:
        if log_pool is None:
            beta, mass = pool_nodes, np.zeros(len(pool_nodes))
        else:  # the midpoint rule, whose edges include any jump in either distribution
            edges = np.union1d(pool_nodes, estimate - error_nodes)
            beta = (edges[1:] + edges[:-1]) / 2
            mass = log_pool(beta) + np.log(np.diff(edges))
        return float(special.softmax(mass + log_error(estimate - beta)) @ (estimate - beta))

    with np.errstate(divide="ignore", invalid="ignore"):
        return np.vectorize(at, otypes=[float])(y)


def _density(given: Any, what: str) -> tuple[Callable[[Floats], Floats], Floats]:
    """A log density, and nodes that resolve it."""
    if hasattr(given, "logpdf"):
        low, high = given.ppf([1e-9, 1 - 1e-9])
        quantiles = given.ppf(np.linspace(0.002, 0.998, 100))
        return given.logpdf, np.concatenate([EVEN_NODES, np.linspace(low, high, 2001), quantiles])
    if not callable(given):
        raise InputError(f"{what} must be a number, a scipy distribution or a density function.")
    return lambda x: np.log(given(x)), EVEN_NODES
