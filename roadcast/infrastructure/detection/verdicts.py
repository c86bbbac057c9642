"""What the detector says about one metric in one region and window."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

type Verdicts = NDArray[np.void]
"""An array of `VERDICT`, ordered by window, region and metric. Regions with nothing to say are left out."""

TOLERATING_BELOW = 0.05


class State(IntEnum):
    UNKNOWN = 0
    NORMAL = 1
    TOLERATING = 2
    FRUSTRATING = 3
    """The metric is under alert."""


class Change(IntEnum):
    NONE = 0
    RAISED = 1
    RENEWED = 2
    CLEARED = 3


VERDICT = np.dtype(
    [
        ("window", "i8"),
        ("region", "i8"),
        ("metric", "i8"),
        ("vehicles", "i8"),
        ("value", "f8"),
        ("baseline", "f8"),
        ("mu", "f8"),
        ("state", "i8"),
        ("change", "i8"),
        ("alert_windows", "i8"),  # windows since the alert was raised
    ]
)
