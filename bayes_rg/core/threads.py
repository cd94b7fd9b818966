"""Counting cores, and keeping BLAS out of the way of small matrices and parallel chains."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (its own BLAS must be loaded to be found)

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, within a `with` block or a decorated function."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def all_cores() -> int:
    """The cores that this process may use."""
    import joblib

    return joblib.cpu_count()
