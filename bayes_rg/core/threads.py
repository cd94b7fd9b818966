"""Counting cores, and keeping BLAS out of the way of small matrices and parallel chains."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (its own BLAS must be loaded to be found)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread within a `with` block."""
    return _controller().limit(limits=1, user_api="blas")


def all_cores() -> int:
    """The cores that this process may use."""
    import joblib

    return joblib.cpu_count()
