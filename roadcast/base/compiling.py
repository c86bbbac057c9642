"""How many small functions that allocate nothing become one kernel."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

from roadcast.base.kernel_cache import compile_cached

# Nothing here allocates, so reference counting is switched off: it would cost more than the work.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _for_compiled_callers(function: Callable[..., Any], **options: bool) -> Any:
    compiled = numba.njit(**_OPTIONS, no_cpython_wrapper=True, **options)(function)  # type: ignore[call-overload]
    resolve = compiled.get_call_template

    def with_wide_integers(arguments: Any, keywords: Any) -> Any:
        """Numba would compile once more for each size of integer, and for each literal."""
        return resolve([types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments], keywords)

    compiled.get_call_template = with_wide_integers
    return compiled


def inner[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, _for_compiled_callers(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """The same, for a function that is called in an inner loop."""
    return cast(F, _for_compiled_callers(function, forceinline=True))


def entry[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and free of the GIL."""
    return compile_cached(function, **_OPTIONS)


class _Reference(types.Type):
    """A pointer to a named tuple. Numba would pass the tuple itself as some 200 separate arguments."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)  # type: ignore[no-untyped-call]


def _field_type(reference: _Reference, name: str) -> Any:
    field = reference.target[reference.target.fields.index(name)]
    return _Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        return _field_type(reference, name) if name in reference.target.fields else None


def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, pointer, 0, reference.target.fields.index(name))
    return field if isinstance(_field_type(reference, name), _Reference) else builder.load(field)


def _refer(typing_context: Any, state: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _Reference(state)(state), emit


lower_getattr_generic(_Reference)(_read_field)
by_reference: Any = intrinsic(_refer)
"""Wrap a named tuple for cheap calls. The result is read like the tuple, and lives as long as the caller."""
