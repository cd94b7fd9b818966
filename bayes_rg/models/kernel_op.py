"""A PyTensor Op round a numba kernel that returns a log density with its gradient."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_default_op_cache_key

from bayes_rg import core


class KernelOp(Op):
    """Outputs `kernel(x, *data)`: a scalar, and its gradient in `x`. Subclasses set `kernel`."""

    __props__ = ()
    kernel: Callable[..., tuple[float, np.ndarray]]

    def make_node(self, x: Any, *data: Any) -> Apply:
        inputs = [pt.as_tensor_variable(value) for value in (x, *data)]
        return Apply(self, inputs, [pt.dscalar(), inputs[0].type()])

    def perform(self, node: Apply, inputs: Sequence[np.ndarray], outputs: list[list[Any]]) -> None:
        value, gradient = type(self).kernel(*inputs)
        outputs[0][0], outputs[1][0] = np.asarray(value), gradient

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True, True], *[[False, False]] * (len(node.inputs) - 1)]

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        return [cotangents[0] * outputs[1], *(disconnected_type() for _ in inputs[1:])]


def runtime(name: str, value: Any) -> Any:
    """Data that enter at run time, so that compiled code is cached across data sets.

    nutpie spends half a second on each such array at every compilation, so use few.
    """
    return pytensor.shared(np.ascontiguousarray(value), name=name)


@cache
def _source_version() -> int:
    """PyTensor's cache does not see a kernel's source, so its key must."""
    files = [Path(__file__), *sorted(Path(core.__file__).parent.rglob("*.py"))]
    return int(hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12], 16)


@register_funcify_default_op_cache_key(KernelOp)
def _funcify(op: KernelOp, node: Apply, **kwargs: Any) -> tuple[Callable[..., Any], int]:
    kernel = type(op).kernel

    @numba.njit
    def call(*inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, gradient = kernel(*inputs)
        return np.array(value), gradient

    return call, _source_version()
