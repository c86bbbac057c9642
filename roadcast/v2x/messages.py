"""What stations tell each other. Beacons stay in arrays until somebody asks for one."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from roadcast.base.arrays import Floats, Ints, Keys, Rows
from roadcast.maps.area import Area


class Cause(StrEnum):
    """Why a hazard warning was sent."""

    HARD_BRAKING = "hard_braking"
    STOPPED_VEHICLE = "stopped_vehicle"
    LOST_GRIP = "lost_grip"
    LOW_VISIBILITY = "low_visibility"
    ROAD_WORKS = "road_works"
    OBJECT_ON_ROAD = "object_on_road"
    # The monitor's alerts say which of a region's metrics fell.
    SENSORS_DEGRADED = "sensors_degraded"
    SLOW_TRAFFIC = "slow_traffic"
    AUTOMATION_DROPPED = "automation_dropped"
    OTHER = "other"


@dataclass(frozen=True)
class Hazard:
    """A hazard warning (DENM). The monitor's regional alerts are hazards too. Times are on the run's clock."""

    origin: int
    """The pseudonym of the station that raised it; 0 for the server."""
    sequence: int
    """With `origin`, names the event through its updates."""
    cause: Cause
    area: Area
    """Where the hazard is."""
    relevance: Area
    """Where the warning is to be spread."""
    detected: float
    expires: float
    danger: float = 0.5
    """From 0 to 1."""
    version: int = 0
    """Rises with each update, and with the cancellation."""
    cancelled: bool = False
    repeat_s: float | None = None
    """How often it is sent again; by default `radio.warnings.repeat_s`."""

    @property
    def event(self) -> tuple[int, int]:
        return self.origin, self.sequence


class Message(NamedTuple):
    """A message of a user's own type. All its receivers get the same payload object, so do not change it."""

    payload: Any
    sender: int
    """A pseudonym; 0 for the server."""
    sent: float
    size_bytes: int


class Beacon(NamedTuple):
    """A cooperative awareness message (CAM): its sender's state when it was made, in the fleet's units."""

    sender: int
    """A pseudonym."""
    sent: float
    kind: int
    x: float
    y: float
    heading: float
    speed: float
    acceleration: float
    length: float
    width: float


class Neighbours(NamedTuple):
    """The last beacon heard from each sender, grouped by receiver in the order in which those were given."""

    receiver: Rows
    sender: Ints
    age_s: Floats
    kind: Ints
    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
    acceleration: Floats
    length: Floats
    width: Floats


class SharedObjects(NamedTuple):
    """The last report that a receiver has of each track. An object that two stations see is in it twice."""

    receiver: Rows
    sender: Ints
    age_s: Floats
    track: Keys
    kind: Ints
    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
