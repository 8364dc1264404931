"""A layer of hidden units as one value in a kernel, which LLVM keeps in vector registers."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import models
from numba.extending import intrinsic, overload, register_model
from numpy.typing import NDArray

from gdl.circuit.runtime.vector import VECTOR_BYTES, aligned_zeros

WIDTH = 64

Units = Any
"""To a type checker. Within numba they can be added and multiplied, unit by unit."""
Weights = NDArray[np.float32]
"""[rows, WIDTH]"""

_LAYER = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = _LAYER([0.0] * WIDTH)


def new_weights(rows: int) -> Weights:
    return aligned_zeros((rows, WIDTH), np.float32)


class _UnitsType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"units{WIDTH}")


_units = _UnitsType()
register_model(_UnitsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LAYER))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _LAYER.as_pointer()), [args[1]])


def _load(_: Any, weights: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=VECTOR_BYTES)

    return _units(weights, types.int64), generate


def _store(_: Any, weights: Any, row: Any, units: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=VECTOR_BYTES)
        return context.get_dummy_value()

    return types.void(weights, types.int64, _units), generate


def _splat(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_ZEROS, args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, _places([0] * WIDTH))

    return _units(types.float32), generate


def _where_positive(_: Any, tested: Any, kept: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return _units(_units, _units), generate


def _total(_: Any, units: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (rest,), width = args, WIDTH
        while width := width // 2:
            halves = (_places(list(range(first, first + width))) for first in (0, width))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, half) for half in halves))
        return builder.extract_element(rest, cgutils.int32_t(0))

    return types.float32(_units), generate


def _places(numbers: list[int]) -> Any:
    return ir.VectorType(cgutils.int32_t, len(numbers))(numbers)


load: Callable[[Weights, int], Units] = intrinsic(_load)
store: Callable[[Weights, int, Units], None] = intrinsic(_store)
splat: Callable[[float], Units] = intrinsic(_splat)
"""Return the same number in every unit."""
where_positive: Callable[[Units, Units], Units] = intrinsic(_where_positive)
"""Return the second where the first is above 0, and 0 elsewhere."""
total: Callable[[Units], float] = intrinsic(_total)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])

    apply = intrinsic(lambda _, left, right: (_units(_units, _units), generate))

    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _units else None

    overload(operation, strict=False, jit_options={"forceinline": True})(implement)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
