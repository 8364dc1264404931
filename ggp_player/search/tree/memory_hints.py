"""What kernels tell the processor about memory."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

_READ, _KEEP_NEAR, _DATA = 0, 3, 1


def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(signature.args[0])(context, builder, args[0])
        offset = builder.mul(args[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (_READ, _KEEP_NEAR, _DATA))])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


def _fence(ordering: str) -> Callable[[], None]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.fence(ordering)
        return context.get_dummy_value()

    fence: Callable[[], None] = intrinsic(lambda _: (types.void(), generate))
    return fence


prefetch: Callable[[NDArray[Any], Any], None] = intrinsic(_prefetch)
"""Start to load a row of an array, as a large tree spends most of its time waiting for memory.

A row that is out of range does no harm."""

publish = _fence("release")
"""Let no other thread see a later write before the earlier ones."""

acquire = _fence("acquire")
"""Let later reads see all that was written before whatever has been read so far was published.

x86 keeps both orders by itself, and Arm does not."""
