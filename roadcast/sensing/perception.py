"""What stations perceive, whichever sensors supply it."""

from typing import NamedTuple, Protocol

import numpy as np

from roadcast.base.arrays import Floats, Ints, Keys, Rows
from roadcast.cosim.fleet import Fleet


class Detections(NamedTuple):
    """One entry for each road user that an observer detects, ordered as the observers were given. All is noisy."""

    observer: Rows
    track: Keys
    """Stays the same while this observer follows this object. It does not tell who the object is."""
    kind: Ints
    x: Floats
    y: Floats
    heading: Floats
    speed: Floats


class Perception(Protocol):
    """A source of detections. It also keeps the columns of `add_perception_columns` up to date."""

    def detections(self, rows: Rows) -> Detections: ...


def add_perception_columns(fleet: Fleet) -> None:
    """What each station can tell about its surroundings and itself. None of it gives glare away."""
    fleet.add_column("has_sensors", bool, False)
    # Road users and road-side objects in view at the last scan.
    fleet.add_column("objects_detected", np.int64, 0)
    # The nearest detected object in the corridor straight ahead: the gap to it, and its speed along our heading.
    fleet.add_column("obstacle_distance", np.float64, np.inf)
    fleet.add_column("obstacle_speed", np.float64, 0.0)
    # How far one can see through fog or darkness.
    fleet.add_column("visibility_m", np.float64, np.inf)
    # The friction coefficient that the wheels feel; 1 on a dry road.
    fleet.add_column("grip", np.float64, 1.0)
    # The share of their range that the sensors' self-test says is left.
    fleet.add_column("sensor_health", np.float64, 1.0)
