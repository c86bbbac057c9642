"""What vehicles report to the monitoring server."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from roadcast.base.settings import NonNegative, Positive, Settings

type Reports = NDArray[np.void]
"""An array with the fields of `report_type`."""

SENSOR_CLASSES = 6
BYTES_ON_AIR = 24
"""Of one packed report, without the user's own values. Our assumption."""
HEADER_BYTES = 40

_FIELDS = {
    "time_s": "<f8",
    "received_s": "<f8",  # stamped by the server
    "vehicle": "<u8",  # its pseudonym
    "x": "<f8",
    "y": "<f8",
    "heading_deg": "<f4",  # clockwise from north
    "speed": "<f4",
    "objects": "<f4",  # NaN without sensors
    "level": "i1",
    "top_level": "i1",
    "sensor_class": "i1",
    "warned": "?",  # a warning may be the reason for its level
    "slowed": "?",  # a warning is the reason for its speed
}
REPORT_FIELDS = tuple(_FIELDS)


def report_type(own_values: Iterable[str] = ()) -> np.dtype[np.void]:
    """One vehicle's state at one time, followed by the values of the user's own metrics."""
    return np.dtype([*_FIELDS.items(), *((name, "<f4") for name in own_values)])


class Upload(bytes):
    """One vehicle's reports on their way to the server: the bytes of an array of `report_type`."""

    __slots__ = ()


class ReportSettings(Settings):
    period_s: Positive = 1.0
    """Time between a connected vehicle's reports. Our assumption."""
    spread_s: NonNegative = 2.0
    """A vehicle sends a window's reports together, at a random time up to this long after the last. Our assumption."""
