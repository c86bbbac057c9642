"""A part of the map, optionally for one direction of travel only."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from roadcast.base.arrays import Bools, Floats


def angle_between(a: ArrayLike, b: ArrayLike) -> Floats:
    """The smaller angle between two directions, from 0 to pi. Radians."""
    turn: Floats = np.abs((np.subtract(a, b) + np.pi) % (2 * np.pi) - np.pi)
    return turn


def from_compass(degrees: ArrayLike) -> Floats:
    """Turn degrees clockwise from north, as users and SUMO give them, into radians anticlockwise from east."""
    heading: Floats = np.radians((450.0 - np.asarray(degrees)) % 360.0)
    return heading


def to_compass(heading: ArrayLike) -> Floats:
    """The reverse of `from_compass`."""
    degrees: Floats = (450.0 - np.degrees(heading)) % 360.0
    return degrees


@dataclass(frozen=True, eq=False)
class Area:
    """A polygon in map metres. Areas compare by identity, so that what is derived from one can be cached."""

    shape: BaseGeometry
    heading: float | None = None
    """Only traffic that moves this way is in the area. Radians, anticlockwise from east; None for all traffic."""
    spread: float = np.pi / 2
    """How far a vehicle's heading may differ from `heading`."""

    def __post_init__(self) -> None:
        shapely.prepare(self.shape)

    @classmethod
    def circle(cls, x: float, y: float, radius_m: float, heading: float | None = None) -> "Area":
        return cls(shapely.Point(x, y).buffer(radius_m), heading)

    def contains(self, x: ArrayLike, y: ArrayLike, heading: ArrayLike | None = None) -> Bools:
        """Which points are inside. Without their headings, the area's direction is not tested."""
        inside = np.asarray(shapely.intersects_xy(self.shape, np.asarray(x, float), np.asarray(y, float)))
        return inside if heading is None else inside & self.faces(heading)

    def faces(self, heading: ArrayLike) -> Bools:
        """Which headings are in the area's direction."""
        if self.heading is None:
            return np.ones(np.shape(heading), bool)
        return angle_between(heading, self.heading) <= self.spread
