"""A PyTensor Op round a numba kernel that returns a log density with its gradient."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
from llvmlite import binding
from numba.core import cgutils
from numba.extending import intrinsic
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_default_op_cache_key

ARGUMENTS = (numba.float64[::1], numba.uint32[::1], numba.float64[::1])
RESULT = numba.types.Tuple([numba.float64, numba.float64[::1]])
# PyTensor's cache does not see the source of `_funcify`. Raise this when it changes.
CACHE_VERSION = 1


class KernelOp(Op):
    """Outputs `kernel(x, whole, real)`: a scalar, and its gradient in the vector `x`.

    `whole` and `real` hold the data, as uint32 and as floats. Subclasses set `kernel`.
    """

    __props__ = ()
    kernel: Any

    def make_node(self, x: Any, whole: Any, real: Any) -> Apply:
        inputs = [pt.as_tensor_variable(value, ndim=1) for value in (x, whole, real)]
        assert [value.dtype for value in inputs] == [str(kind.dtype) for kind in ARGUMENTS]
        return Apply(self, inputs, [pt.dscalar(), inputs[0].type()])

    def perform(self, node: Apply, inputs: Sequence[np.ndarray], outputs: list[list[Any]]) -> None:
        value, gradient = type(self).kernel(
            *(np.require(v, requirements=["C", "W"]) for v in inputs)
        )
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


@register_funcify_default_op_cache_key(KernelOp)
def _funcify(op: KernelOp, node: Apply, **kwargs: Any) -> tuple[Callable[..., Any], int]:
    """Call the kernel's machine code by name.

    Given the kernel itself, numba would optimise it again in each function that encloses it, and
    nutpie makes the outermost afresh in every process.
    """
    kernel, symbol = type(op).kernel, f"bayes_rg_{type(op).__name__}"
    kernel.compile(ARGUMENTS)
    compiled = kernel.overloads[ARGUMENTS]
    assert compiled.signature.return_type == RESULT
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    binding.add_symbol(symbol, address)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        calls = context.call_conv
        kind = calls.get_function_type(RESULT, ARGUMENTS)
        function = cgutils.get_or_insert_function(builder.module, kind, symbol)
        status, result = calls.call_function(builder, function, RESULT, ARGUMENTS, values)
        with cgutils.if_unlikely(builder, status.is_error):
            calls.return_status_propagate(builder, status)
        return result

    by_name = intrinsic(lambda _, x, whole, real: (RESULT(x, whole, real), build))

    @numba.njit
    def call(x: np.ndarray, whole: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        packed = np.ascontiguousarray
        value, gradient = by_name(packed(x), packed(whole), packed(real))
        return np.array(value), gradient

    return call, CACHE_VERSION
