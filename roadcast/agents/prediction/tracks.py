"""A vehicle's sideways motion along a road, with the lane changes that it made."""

from dataclasses import dataclass, field, replace

import numpy as np

from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError

KEEP, LEFT, RIGHT = range(3)
MANOEUVRES = ("keep", "left", "right")


@dataclass(frozen=True)
class Track:
    """One entry per sample. Left is positive."""

    time_s: Floats
    offset_m: Floats
    """From the middle of the lane that the vehicle is in; without `lane_width_m`, from any line along the road."""
    lane_width_m: Floats | None = None
    yaw: Floats | None = None
    """Radians between the vehicle's heading and the lane's."""
    speed: Floats | None = None
    """m/s. It is needed with `yaw`."""
    crossing_s: Floats = field(default_factory=lambda: np.empty(0))
    """For training and scoring: when the vehicle's middle crossed a marking, in order of time."""
    direction: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """`LEFT` or `RIGHT` for each crossing."""

    def __post_init__(self) -> None:
        series = [each for each in self._series().values() if each is not None]
        if any(np.shape(each) != (len(self.time_s),) or not np.isfinite(each).all() for each in series):
            raise InputError("a track needs one finite number in each of its series for each time")
        if (np.diff(self.time_s) <= 0).any() or (np.diff(self.crossing_s) < 0).any():
            raise InputError("a track's times must increase")
        if self.yaw is not None and self.speed is None:
            raise InputError("a track with a yaw needs a speed")
        if self.lane_width_m is not None and (self.lane_width_m <= 0).any():
            raise InputError("a lane's width must be above 0")
        if len(self.crossing_s) != len(self.direction):
            raise InputError("a track needs one direction for each crossing")

    def between(self, start_s: float, end_s: float) -> "Track":
        kept, crossed = ((times >= start_s) & (times < end_s) for times in (self.time_s, self.crossing_s))
        series = {name: each[kept] for name, each in self._series().items() if each is not None}
        return replace(self, crossing_s=self.crossing_s[crossed], direction=self.direction[crossed], **series)

    def next_change(self) -> tuple[Ints, Floats]:
        """For each sample, the direction of the next crossing and the seconds until it; infinite after the last."""
        following = np.searchsorted(self.crossing_s, self.time_s)
        return np.append(self.direction, KEEP)[following], np.append(self.crossing_s, np.inf)[following] - self.time_s

    def last_change(self) -> tuple[Ints, Floats]:
        """The same for the last crossing, and the seconds since."""
        past = np.searchsorted(self.crossing_s, self.time_s)
        return np.append(KEEP, self.direction)[past], self.time_s - np.append(-np.inf, self.crossing_s)[past]

    def mirrored(self) -> "Track":
        yaw = None if self.yaw is None else -self.yaw
        return replace(self, offset_m=-self.offset_m, yaw=yaw, direction=LEFT + RIGHT - self.direction)

    def _series(self) -> dict[str, Floats | None]:
        return {name: getattr(self, name) for name in ("time_s", "offset_m", "lane_width_m", "yaw", "speed")}
