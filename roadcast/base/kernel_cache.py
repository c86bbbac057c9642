"""Keeps compiled kernels on disk: one file for each, named by all that went into its machine code.

Numba's own cache misses a change in another file's kernel or constant. Its shared index also lets two processes
give one file to two signatures, and it refuses a folder that it can only read.
"""

import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.core import caching, compiler, config, serialize

from roadcast.base.files import cache_folder, replacing

COMPILING = "roadcast: compiling kernels for this machine. That takes up to a minute, once; later runs reuse them"

_log = logging.getLogger(__name__)


def compile_cached[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """`numba.njit` with these options, free of the GIL, and cached."""
    compiled = numba.njit(nogil=True, **options)(function)
    compiled._cache = _KernelCache(compiled)
    return cast(F, compiled)


class _KernelCache(caching.NullCache):
    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            # A crash of the machine can leave a file cut short.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                stored = pickle.loads(path.read_bytes())
                return compiler.CompileResult._rebuild(context, *stored)
        _say_once(COMPILING)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            _say_once(f"roadcast: {self._compiled.__name__} reads a large global array, so every run compiles it again")
            return
        paths = self._paths(signature, result.codegen)
        for path in paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(serialize.dumps(result._reduce()))
                return
        _say_once("roadcast: cannot store the kernels, so every run compiles them. Set NUMBA_CACHE_DIR to a folder")

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        """Where the kernel may be, in order of preference."""
        function, settings = self._compiled.py_func, vars(config)
        machine = (sys.implementation.cache_tag, numba.__version__, np.__version__, codegen.magic_tuple())
        key = _hash(machine, settings["BOUNDSCHECK"], settings["OPT"], _layout(signature), _digest(self._compiled))
        name = f"{function.__module__}.{function.__name__}-{key}.nbc"
        if chosen := settings["CACHE_DIR"]:
            return [Path(chosen, name)]
        return [Path(function.__code__.co_filename).with_name("__pycache__") / name, cache_folder() / "kernels" / name]


@cache
def _say_once(message: str) -> None:
    _log.warning(message)


def _hash(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _layout(kind: Any) -> object:
    """An argument's type, with what its name leaves out: the order of a named tuple's fields."""
    items = kind if isinstance(kind, tuple) else getattr(kind, "types", ())
    home = getattr(kind, "instance_class", None)
    return str(kind), home, getattr(home, "_fields", None), [_layout(item) for item in items]


@cache
def _digest(compiled: Any) -> str:
    """Of a kernel's options and code, and of all that it names: constants, and other kernels in their turn."""
    function = compiled.py_func
    codes = list(_with_nested(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    bodies = [
        (code.co_code, code.co_names, code.co_varnames, [c for c in code.co_consts if not isinstance(c, CodeType)])
        for code in codes
    ]
    used = [function.__globals__.get(name) for name in names]
    used += [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    described = [_describe(value, names) for value in used if value is not compiled]
    return _hash(sorted(compiled.targetoptions.items()), bodies, described)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _describe(value: Any, names: list[str]) -> object:
    if isinstance(value, ModuleType):
        return [_describe(vars(value).get(name), [other for other in names if other != name]) for name in names]
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        return _digest(value)
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [_describe(item, names) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if callable(value) and hasattr(value, "__name__"):  # a class, a library's function, or an extension of the compiler
        return value.__name__, _source_digest(getattr(value, "__module__", None) or "builtins")
    return value


@cache
def _source_digest(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return _hash(Path(file).read_bytes()) if file.endswith(".py") else module
