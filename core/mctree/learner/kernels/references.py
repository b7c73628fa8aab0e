"""Passing a named tuple to kernels as one pointer.

numba otherwise flattens a tuple into seven arguments for each array, at every call. For the
graph that is hundreds of arguments, which are slow both to compile and to pass.
"""

# numba annotates little of its extension interface.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, override"

import zlib
from typing import Any, TypeVar

from numba import typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


def by_reference(named_tuple: Class) -> Class:
    """Kernels can read the fields of such a tuple and pass it on, but not make or return one."""

    def type_of(value: Any, _: Any) -> _Reference:
        return _Reference(types.NamedTuple([typeof(field) for field in value], named_tuple))

    typeof_impl.register(named_tuple, type_of)
    return named_tuple


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        # The name is a type's identity, and part of the symbol of every function that takes it.
        name = f"{target.instance_class.__name__}{zlib.crc32(target.name.encode()):x}"
        super().__init__(name)


@register_model(_Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@unbox(_Reference)
def _copy_to_stack(reference: _Reference, given: Any, boxing: Any) -> Any:
    native = boxing.unbox(reference.target, given)
    pointer = cgutils.alloca_once_value(boxing.builder, native.value)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, field: str) -> Any:
        return dict(zip(reference.target.fields, reference.target.types, strict=True)).get(field)


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, field: str) -> Any:
    place = reference.target.fields.index(field)
    value = builder.load(cgutils.gep_inbounds(builder, pointer, 0, place))
    # The copy never changes while a kernel runs, so LLVM may lift this load out of loops.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value
