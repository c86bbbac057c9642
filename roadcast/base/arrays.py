"""Names for the array types used throughout, and the one way that kernels are compiled."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Keys = NDArray[np.uint64]
type Rows = Ints
"""Row numbers in the fleet's columns."""

_modules_with_kernels: set[str] = set()


@cache
def _digest(module: str) -> str:
    """Of a module's source, and of the modules whose kernels it has imported."""
    names = vars(sys.modules[module])
    sources = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in names.values()
    }
    used = sorted(_modules_with_kernels.intersection(sources) - {module})
    text = Path(names["__file__"]).read_bytes() + "".join(map(_digest, used)).encode()
    return blake2b(text, digest_size=4).hexdigest()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with Numba: cached on disk, free of the GIL, and without Python's checks on division."""
    _modules_with_kernels.add(function.__module__)
    # Numba notices a change in the function's own file only, and would keep an old copy of a kernel that it calls.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
