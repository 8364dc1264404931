"""Pass a large named tuple between kernels as one pointer.

numba spreads a tuple of thirty arrays into some 250 arguments, and copies it for each variable that
names it. Compiling that for every small helper would take as long as all the rest.
"""

from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import models
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    register_model,
    typeof_impl,
    unbox,
)

_Class = TypeVar("_Class", bound=type)


def by_reference(record: _Class) -> _Class:
    """Kernels may read the fields of such a named tuple, but not make, unpack or return one."""

    def type_of(value: Any, context: Any) -> Any:
        fields = [typeof_impl(field, context) for field in value]
        return _Reference(types.BaseTuple.from_types(fields, record))

    typeof_impl.register(record)(type_of)
    return record


class _Reference(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(name=f"&{record}")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Reference", (self.record,)


@register_model(_Reference)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.record).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return dict(zip(kind.record.fields, kind.record, strict=True)).get(name)


@lower_getattr_generic(_Reference)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    place = kind.record.fields.index(name)
    value = _load(builder, cgutils.gep_inbounds(builder, pointer, 0, place))
    return impl_ret_borrowed(context, builder, kind.record[place], value)


def _load(builder: Any, pointer: Any) -> Any:
    """A record never changes, so LLVM need not read it again after each store to an array."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@unbox(_Reference)  # type: ignore[untyped-decorator]
def _from_python(kind: _Reference, value: Any, call: Any) -> Any:
    builder, record = call.builder, call.unbox(kind.record, value)
    pointer = cgutils.alloca_once_value(builder, record.value)
    # This hides where the pointer comes from, or a read could be moved before the store above.
    same = ir.FunctionType(pointer.type, [pointer.type])
    hidden = builder.asm(same, "", "=r,0,~{memory}", [pointer], side_effect=True)

    def clean_up() -> None:
        if record.cleanup:
            record.cleanup()
        if call.context.enable_nrt:
            call.context.nrt.decref(builder, kind.record, record.value)

    return NativeValue(hidden, is_error=record.is_error, cleanup=clean_up)
