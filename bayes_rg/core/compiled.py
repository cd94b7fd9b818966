"""The numba settings that every kernel shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

# Sums may be reordered, which lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function, caching the machine code on disk."""
    return njit(**_OPTIONS)(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function into each of its callers."""
    return njit(forceinline=True, **_OPTIONS)(function)
