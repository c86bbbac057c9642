"""Arithmetic on 32 floats at once, for compiled code. LLVM maps it to whatever vector registers the CPU has.

`+ - * /` mix lanes and numbers. A comparison gives a mask: an integer with one bit for each lane.
Bounds are checked only under NUMBA_BOUNDSCHECK=1. Every operation is exactly rounded, so all CPUs agree.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 32
ALL = (1 << WIDTH) - 1
TABLE_SHIFT = 16
"""`look_up` keeps a float's exponent and its first seven binary digits."""

type Lanes = Any
type Mask = int

_CHECKED = config.BOUNDSCHECK  # type: ignore[attr-defined]
_INT, _LONG = ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS, _BITS = (ir.VectorType(element, WIDTH) for element in (ir.FloatType(), _INT, ir.IntType(1)))


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _FLOATS)  # type: ignore[no-untyped-call]


_lanes = _LanesType("lanes")


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    return builder.shuffle_vector(builder.insert_element(empty, value, _INT(0)), empty, _INTS(None))


def _define(function: Any, result: Any, parameters: str, emit: Callable[..., Any]) -> None:
    """`parameters` has a letter for each: l for lanes or a number, i for an integer, a for a contiguous array."""
    is_operator = function.__module__ == "_operator"

    def typer(*given: Any) -> Any:
        return result if _lanes in given or not is_operator else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ready = []
        for letter, kind, value in zip(parameters, signature.args, values, strict=True):
            if letter == "a":
                array = context.make_array(kind)(context, builder, value)
                value = array.data
            elif letter == "i":
                value = context.cast(builder, value, kind, types.int64)
            elif kind != _lanes:
                value = _spread(builder, context.cast(builder, value, kind, types.float32))
            ready.append(value)
        if _CHECKED and parameters.startswith("ai") and function.__name__ != "prefetch":
            for offset in (0, WIDTH - 1):
                cgutils.do_boundscheck(context, builder, builder.add(ready[1], _LONG(offset)), array.nitems)
        return emit(builder, *ready)

    # Numba reads the number of parameters from the typer's signature.
    typers = (lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c))
    type_callable(function)(lambda context: typers[len(parameters) - 1])
    if is_operator:
        for pair in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(function, *pair)(lower)
    else:
        lower_builtin(function, types.VarArg(types.Any))(lower)


def _instruction(result: Any, parameters: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The decorated function writes LLVM code. Compiled code calls it without the builder."""

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        _define(emit, result, parameters, emit)
        return emit

    return register


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def _address(builder: Any, data: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), ir.VectorType(data.type.pointee, WIDTH).as_pointer())


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.zext(builder.bitcast(builder.fcmp_ordered(sign, a, b), _INT), _LONG)


for _name, _code in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _name), _lanes, "ll", _arithmetic(_code))
for _name, _code in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "==")):
    _define(getattr(operator, _name), types.int64, "ll", _comparison(_code))


@_instruction(_lanes, "l")
def fill(builder: Any, value: Any) -> Any:
    return value


@_instruction(_lanes, "ai")
def load(builder: Any, data: Any, at: Any) -> Any:
    """From an array of float32 or float64."""
    values = builder.load(_address(builder, data, at), align=4)
    return values if values.type == _FLOATS else builder.fptrunc(values, _FLOATS)


@_instruction(types.none, "ail")
def store(builder: Any, data: Any, at: Any, values: Any) -> Any:
    """Into an array of float32, or of int32 by rounding towards zero."""
    whole = data.type.pointee == _INT
    builder.store(builder.fptosi(values, _INTS) if whole else values, _address(builder, data, at), align=4)


@_instruction(types.none, "ail")
def accumulate(builder: Any, data: Any, at: Any, values: Any) -> Any:
    """Add to an array of float64, which keeps a weak signal while a strong one comes and goes."""
    address = _address(builder, data, at)
    old = builder.load(address, align=8)
    builder.store(builder.fadd(old, builder.fpext(values, old.type)), address, align=8)


@_instruction(_lanes, "ill")
def where(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(mask, _INT), _BITS), chosen, other)


@_instruction(_lanes, "ll")
def lesser(builder: Any, a: Any, b: Any) -> Any:
    """Gives `b` where `a` is not a number."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(_lanes, "ll")
def greater(builder: Any, a: Any, b: Any) -> Any:
    """Gives `b` where `a` is not a number."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(_lanes, "l")
def magnitude(builder: Any, values: Any) -> Any:
    return _call(builder, f"fabs.v{WIDTH}f32", _FLOATS, values)


@_instruction(_lanes, "l")
def floor(builder: Any, values: Any) -> Any:
    return _call(builder, f"floor.v{WIDTH}f32", _FLOATS, values)


@_instruction(_lanes, "l")
def root(builder: Any, values: Any) -> Any:
    return _call(builder, f"sqrt.v{WIDTH}f32", _FLOATS, values)


@_instruction(_lanes, "l")
def rough_log2(builder: Any, values: Any) -> Any:
    """At most 0.09 too low."""
    whole = builder.sitofp(builder.bitcast(values, _INTS), _FLOATS)
    return builder.fsub(builder.fmul(whole, _FLOATS([2.0**-23] * WIDTH)), _FLOATS([127.0] * WIDTH))


@_instruction(types.float32, "l")
def smallest(builder: Any, values: Any) -> Any:
    """Of numbers that are not negative, which sort as their bits do."""
    least = _call(builder, f"vector.reduce.smin.v{WIDTH}i32", _INT, builder.bitcast(values, _INTS))
    return builder.bitcast(least, ir.FloatType())


def _gather(builder: Any, table: Any, indices: Any) -> Any:
    values = _FLOATS(ir.Undefined)
    for lane in map(_INT, range(WIDTH)):
        index = builder.zext(builder.extract_element(indices, lane), _LONG)
        values = builder.insert_element(values, builder.load(builder.gep(table, [index])), lane)
    return values


@_instruction(_lanes, "al")
def pick(builder: Any, table: Any, indices: Any) -> Any:
    return _gather(builder, table, builder.fptosi(indices, _INTS))


@_instruction(_lanes, "al")
def look_up(builder: Any, table: Any, values: Any) -> Any:
    """A function of numbers that are not negative, from a table made by `tables.tabulate`."""
    unsigned = builder.and_(builder.bitcast(values, _INTS), _INTS([2**31 - 1] * WIDTH))
    return _gather(builder, table, builder.lshr(unsigned, _INTS([TABLE_SHIFT] * WIDTH)))


@_instruction(types.int64, "i")
def first_lane(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, ir.IntType(1)(0))


@_instruction(types.int64, "i")
def last_lane(builder: Any, mask: Any) -> Any:
    return builder.sub(_LONG(63), builder.ctlz(mask, ir.IntType(1)(0)))


@_instruction(types.none, "ai")
def prefetch(builder: Any, data: Any, at: Any) -> Any:
    """Start fetching an element into the cache."""
    address = builder.bitcast(builder.gep(data, [at]), cgutils.voidptr_t)
    _call(builder, "prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))
