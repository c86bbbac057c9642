"""What the control unit records: one row every 40 ms."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

type Log = NDArray[np.float32]
"""Samples by `Signal`."""


class Signal(IntEnum):
    ENGINE_RPM = 0
    OUTPUT_RPM = 1
    PEDAL = 2
    GEAR = 3
    DESIRED_GEAR = 4
    TIP = 5
    """The lever: -1 down, 0 untouched, 1 up."""
    SHIFT = 6
    """In the sample in which a shift begins, its direction times its `Cause`."""
    SPEED = 7


class Cause(IntEnum):
    MAP = 1
    DRIVER = 2
    MODEL = 3


FEATURES = 5
"""The first signals are the paper's five features."""


def onsets(signal: NDArray[np.generic]) -> NDArray[np.int64]:
    """The samples in which a signal turns to a new value other than 0."""
    return np.flatnonzero((signal != 0) & (signal != np.concatenate([[0], signal[:-1]])))
