"""Names for the array types used throughout, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Keys = NDArray[np.uint64]
type Rows = Ints
"""Row numbers in the fleet's columns."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with Numba: cached on disk, free of the GIL, and without Python's checks on division."""
    from roadcast.base.kernel_cache import compile_cached  # so that the names above come without Numba

    return compile_cached(function, error_model="numpy")
