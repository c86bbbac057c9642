"""The messages that exist as objects. Beacons stay in arrays."""

from dataclasses import dataclass
from enum import StrEnum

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

    @property
    def event(self) -> tuple[int, int]:
        return self.origin, self.sequence
