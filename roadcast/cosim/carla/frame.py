"""Between the map's frame and CARLA's, which is left-handed: its y points south and its yaw turns clockwise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadcast.base.arrays import Floats
from roadcast.cosim.carla.orders import Model, Point, Pose


class Frame(NamedTuple):
    """Where CARLA's origin lies, in map metres."""

    x: float = 0.0
    y: float = 0.0

    def point(self, x: float, y: float, z: float) -> Point:
        return float(x - self.x), float(self.y - y), float(z)

    def pose(self, x: float, y: float, z: float, pitch_deg: float, heading: float) -> Pose:
        return *self.point(x, y, z), pitch_deg, -float(np.degrees(heading))

    def to_map(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        return np.add(x, self.x), np.subtract(self.y, y)

    def actor_poses(self, front: Floats, heading: Floats, pitch_deg: Floats, origin: Floats) -> Floats:
        """The poses that put actors' front bumpers on `front` (x, y, z), given their models' `origin_of`."""
        behind, left, up = origin.T
        east, north, pitch = np.cos(heading), np.sin(heading), np.radians(pitch_deg)
        level = behind * np.cos(pitch)
        x, y = front[:, 0] - level * east - left * north, front[:, 1] - level * north + left * east
        z = front[:, 2] - behind * np.sin(pitch) + up
        return np.column_stack([x - self.x, self.y - y, z, pitch_deg, -np.degrees(heading)])

    def centre(self, pose: Pose, model: Model) -> tuple[float, float, float]:
        """The x, y and heading on the map of an actor's body."""
        (x, y), heading = self.to_map(*pose[:2]), -np.radians(pose[4]) % (2 * np.pi)
        ahead, right, _ = model.centre
        east, north = np.cos(heading), np.sin(heading)
        return float(x + ahead * east + right * north), float(y + ahead * north - right * east), float(heading)


def origin_of(model: Model) -> Point:
    """How far an actor's origin is behind its front bumper, left of its middle, and above the road."""
    ahead, right, up = model.centre
    return ahead + model.length / 2, right, model.height / 2 - up
