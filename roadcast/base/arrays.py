"""Names for the array types used throughout, and the one way that kernels are compiled."""

from collections.abc import Callable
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


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with Numba: cached on disk, free of the GIL, and without Python's checks on division."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
