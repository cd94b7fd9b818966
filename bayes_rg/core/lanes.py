"""Runs of floats that compiled code holds in vector registers.

numba vectorises only long innermost loops, so a running product over table rows would go through
memory at every row. With these it stays in registers. LLVM splits them to suit any processor.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bayes_rg.core.compiled import Floats, kernel

# The usual number of lanes, and the number for short runs.
WIDTH, NARROW = 16, 8


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes{width}")
        self.vector = ir.VectorType(ir.DoubleType(), width)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _pointer(context: Any, builder: Any, kind: Any, values: Any, lanes: _Lanes) -> Any:
    assert kind.layout == "C" and kind.dtype == types.float64
    data = context.make_array(kind)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), lanes.vector.as_pointer())


def _shuffled(builder: Any, value: Any, places: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), list(places))
    return builder.shuffle_vector(value, value, mask)


def _makers(width: int) -> tuple[Any, Any]:
    lanes = _Lanes(width)

    @intrinsic
    def load(_: Any, array: Any, start: Any) -> Any:
        """The floats from `start` on in a flattened C array. Nothing checks the bounds."""

        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return builder.load(_pointer(context, builder, array, values, lanes), align=8)

        return lanes(array, types.int64), build

    @intrinsic
    def full(_: Any, value: Any) -> Any:
        """One value in every lane."""

        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            first = builder.insert_element(lanes.vector(None), values[0], ir.IntType(32)(0))
            return _shuffled(builder, first, [0] * width)

        return lanes(types.float64), build

    return load, full


load, full = _makers(WIDTH)
load_narrow, full_narrow = _makers(NARROW)


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values, lanes), align=8)

    return types.void(array, types.int64, lanes), build


@intrinsic
def add(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Add to what `load` would give."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = _pointer(context, builder, array, values, lanes)
        builder.store(builder.fadd(builder.load(place, align=8), values[2]), place, align=8)

    return types.void(array, types.int64, lanes), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value = values[0]
        while (half := value.type.count // 2) > 0:
            low, high = (_shuffled(builder, value, range(k, k + half)) for k in (0, half))
            value = builder.fadd(low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return types.float64(lanes), build


@kernel
def empty(n_rows: int, n_columns: int) -> Floats:
    """A table of whole lanes that starts on a cache line, so that no load straddles two."""
    if n_columns % WIDTH:
        raise ValueError("The columns must fill whole lanes.")
    spare = np.empty(n_rows * n_columns + 8)
    first = -np.int64(spare.ctypes.data) % 64 // 8
    return spare[first : first + n_rows * n_columns].reshape(n_rows, n_columns)


@kernel
def zeros(n_rows: int, n_columns: int) -> Floats:
    """`empty`, cleared."""
    table = empty(n_rows, n_columns)
    for start in range(0, table.size, WIDTH):
        store(table, start, full(0.0))
    return table


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Lanes) and left == right else None

    @lower_builtin(operation, _Lanes, _Lanes)
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
