"""A 512-bit integer vector for kernels. LLVM lowers it to AVX-512, AVX2 or NEON.

Vectors support `~`, `&`, `|`, `^`, `+`, `<<` and `>>`, word by word, and only within numba.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.datamodel import models
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, overload, register_model
from numpy.typing import DTypeLike, NDArray

VECTOR_WORDS = 8
VECTOR_BYTES = 64
VECTOR_LANES = 512
ALL_LANES = np.uint64(2**64 - 1)

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, VECTOR_WORDS)

Vector = Any
"""To a type checker. To numba it is `_vector`."""


def aligned_zeros(shape: int | tuple[int, int], dtype: DTypeLike = np.uint64) -> NDArray[Any]:
    """Return an array that `load` and `store` can use. numpy aligns to 16 bytes only."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    spare = np.zeros(size + VECTOR_BYTES, np.uint8)
    skipped = -spare.ctypes.data % VECTOR_BYTES
    return spare[skipped : skipped + size].view(dtype).reshape(shape)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="vector512")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=VECTOR_BYTES)

    return _vector(array, types.int64), generate


def _store(_: Any, array: Any, word: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=VECTOR_BYTES)
        return context.get_dummy_value()

    return types.void(array, types.int64, _vector), generate


def _splat(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], ir.IntType(32)(0))
        everywhere = ir.VectorType(ir.IntType(32), VECTOR_WORDS)([0] * VECTOR_WORDS)
        return builder.shuffle_vector(first, first, everywhere)

    return _vector(types.uint64), generate


def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


def _count_lanes(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = map(ir.IntType(32), range(VECTOR_WORDS))
        counts = [builder.ctpop(builder.extract_element(args[0], place)) for place in places]
        return functools.reduce(builder.add, counts)

    return types.int64(_vector), generate


def _call(_: Any, address: Any, array: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, args[1]).data
        function = ir.FunctionType(ir.VoidType(), [data.type, data.type]).as_pointer()
        builder.call(builder.inttoptr(args[0], function), [data, builder.gep(data, [args[2]])])
        return context.get_dummy_value()

    return types.void(types.int64, array, types.int64), generate


load: Callable[[NDArray[np.uint64], int], Vector] = intrinsic(_load)
"""Read the vector that begins at a word of an aligned array."""

store: Callable[[NDArray[np.uint64], int, Vector], None] = intrinsic(_store)
"""Write the vector that begins at a word of an aligned array."""

splat: Callable[[int | np.uint64], Vector] = intrinsic(_splat)
"""Return a vector with the same word in every place."""

count_lanes: Callable[[Vector], int] = intrinsic(_count_lanes)
"""Count the bits that are on in a vector."""

call: Callable[[int, NDArray[np.uint64], int], None] = intrinsic(_call)
"""Call native code with the address of an array, and that of one of its words."""

count_ones: Callable[[np.uint64], int] = intrinsic(_count_ones)
trailing_zeros: Callable[[np.uint64], np.uint64] = numbers.trailing_zeros


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def typer(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _vector(_vector, _vector), generate

    apply = intrinsic(typer)

    def implement(left: Any, right: Any) -> Any:
        if left == right == _vector:
            return lambda left, right: apply(left, right)
        return None

    overload(operation, strict=False, jit_options={"forceinline": True})(implement)


def _invert(vector: Any) -> Any:
    return (lambda vector: vector ^ splat(ALL_LANES)) if vector == _vector else None


overload(operator.invert, strict=False, jit_options={"forceinline": True})(_invert)
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
