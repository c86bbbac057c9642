"""The stand-in's blueprints and actors. Every size is made up."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

BOOL, INT, FLOAT, TEXT = 1, 2, 3, 4
ACCELERATION, BRAKING, WHEELBASE_M, LOCK = 4.0, 8.0, 2.8, 0.6


class Blueprint(NamedTuple):
    attributes: dict
    half: tuple = (0.0, 0.0, 0.0)
    centre: tuple = (0.0, 0.0, 0.0)
    tag: int = 0
    stream_type: int | None = None


def _vehicle(base_type, half, tag, ahead=0.0, right=0.0, special=""):
    attributes = {"base_type": (TEXT, base_type), "special_type": (TEXT, special)}
    return Blueprint(attributes, half, (ahead, right, half[2]), tag)


def _sensor(stream_type, **defaults):
    attributes = {name: (INT if isinstance(value, int) else FLOAT, str(value)) for name, value in defaults.items()}
    return Blueprint(attributes | {"sensor_tick": (FLOAT, "0")}, stream_type=stream_type)


_LIDAR = {"channels": 32, "range": 10.0, "points_per_second": 56000, "rotation_frequency": 10.0}
_LIDAR |= {"upper_fov": 10.0, "lower_fov": -30.0}
# Boxes sit off their actors' origins, as CARLA's do, so that a bridge which ignores that is caught.
BLUEPRINTS = {
    "vehicle.standin.saloon": _vehicle("car", (2.5, 0.9, 0.75), 14, 0.3, 0.05),
    "vehicle.standin.small": _vehicle("car", (1.8, 0.8, 0.7), 14, -0.1),
    "vehicle.standin.police": _vehicle("car", (2.5, 0.9, 0.75), 14, special="emergency"),
    "vehicle.standin.lorry": _vehicle("truck", (3.9, 1.25, 1.7), 15, 0.4),
    "vehicle.standin.bus": _vehicle("Bus", (5.1, 1.25, 1.6), 16, -0.5),
    "vehicle.standin.bicycle": _vehicle("bicycle", (0.8, 0.3, 0.9), 19),
    "walker.pedestrian.0001": Blueprint({}, (0.2, 0.2, 0.9), tag=12),
    "sensor.other.collision": _sensor(0),
    "sensor.other.gnss": _sensor(4),
    "sensor.other.imu": _sensor(5),
    "sensor.other.radar": _sensor(9, horizontal_fov=30.0, vertical_fov=30.0, range=100.0, points_per_second=1500),
    "sensor.lidar.ray_cast_semantic": _sensor(10, **_LIDAR),
    "sensor.lidar.ray_cast": _sensor(11, **_LIDAR),
    "sensor.camera.rgb": _sensor(13, image_size_x=800, image_size_y=600, fov=90.0),
}


def rotation(pitch, yaw):
    """Its columns are the forward, right and up of a body with these angles in degrees."""
    cp, sp, cy, sy = (f(math.radians(angle)) for angle in (pitch, yaw) for f in (math.cos, math.sin))
    return np.array([[cp * cy, -sy, -sp * cy], [cp * sy, cy, -sp * sy], [sp, 0.0, cp]])


@dataclass
class Actor:
    id: int
    description: list
    transform: list
    """[[x, y, z], [pitch, yaw, roll]], relative to the parent."""
    parent: "Actor | None" = None
    physics: bool = True
    speed: float = 0.0
    acceleration: float = 0.0
    control: list = field(default_factory=lambda: [0.0, 0.0, 0.0])
    """Throttle, steer and brake."""
    lights: int = 0
    signal_id: str = ""
    signal: int = 0

    def __post_init__(self):
        self.blueprint = BLUEPRINTS.get(self.description[1], Blueprint({}))
        self.attributes = {name: value for name, _, value in self.description[2]}

    @property
    def pose(self):
        if not self.parent:
            return self.transform
        (origin, (pitch, yaw, _)), (offset, (own_pitch, own_yaw, _)) = self.parent.pose, self.transform
        return [(origin + rotation(pitch, yaw) @ offset).tolist(), [pitch + own_pitch, yaw + own_yaw, 0.0]]

    @property
    def middle(self):
        (x, y, z), (_, yaw, _) = self.transform
        (ahead, right, up), cos, sin = self.blueprint.centre, math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        return x + ahead * cos - right * sin, y + ahead * sin + right * cos, z + up

    @property
    def velocity(self):
        yaw = math.radians(self.transform[1][1])
        return self.speed * math.cos(yaw), self.speed * math.sin(yaw), 0.0

    def touches(self, other):
        """Treats the other as if it stood parallel."""
        apart = np.subtract(other.middle, self.middle) @ rotation(0, self.transform[1][1])
        return bool((np.abs(apart) < np.add(self.blueprint.half, other.blueprint.half)).all())

    def drive(self, dt):
        throttle, steer, brake = self.control
        before, self.speed = self.speed, max(self.speed + (ACCELERATION * throttle - BRAKING * brake) * dt, 0.0)
        self.acceleration = (self.speed - before) / dt
        (x, y, z), (_, yaw, _) = self.transform
        east, south, _ = self.velocity
        yaw += math.degrees(self.speed * dt * math.tan(steer * LOCK) / WHEELBASE_M)
        self.transform = [[x + east * dt, y + south * dt, z], [0.0, yaw, 0.0]]
