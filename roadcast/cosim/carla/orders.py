"""What passes between the bridge and its worker process. All of it is in CARLA's frame: y points south, or right."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadcast.base.errors import InputError

type Point = tuple[float, float, float]
type Pose = tuple[float, float, float, float, float]
"""x, y and z in metres, pitch and yaw in degrees."""
type Colour = tuple[int, int, int]
type SensorKey = tuple[int, str]
"""A station's serial and the name of one of its sensors."""

OUR_ROLE = "roadcast-"
"""The `role_name` of our actors begins with this."""
NOT_RESTORED = 3
"""The worker's exit status when the server did not confirm that it is as we found it."""


class CarlaError(InputError):
    """CARLA cannot be reached, does not fit the run, or has stopped."""


class Model(NamedTuple):
    """A blueprint, and the box around its actors."""

    blueprint: str
    kind: str
    """`car`, `van`, `truck`, `bus`, `motorcycle`, `bicycle`, `emergency` or `walker`."""
    length: float
    width: float
    height: float
    centre: Point
    """From the actor's origin."""


class Found(NamedTuple):
    """The server as it was, and the role by which our actors are known. With it, any process can tidy up."""

    role: str
    settings: dict[str, Any]
    weather: dict[str, float]
    frozen: bool


class Mount(NamedTuple):
    blueprint: str
    attributes: dict[str, str]
    parent: int
    """An actor, or 0 for a sensor that stands in the world."""
    pose: Pose


class Reading(NamedTuple):
    values: NDArray[Any]
    to_world: NDArray[np.float64]
    """The 4 x 4 matrix from the sensor's frame."""


class Motion(NamedTuple):
    pose: Pose
    velocity: Point


@dataclass
class Order:
    """All that changes before one tick. Keys are actor ids unless stated."""

    destroy: list[int] = field(default_factory=list)
    spawn: list[tuple[str, Pose]] = field(default_factory=list)
    moved: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    poses: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 5)))
    lights: dict[int, int] = field(default_factory=dict)
    controls: dict[int, dict[str, Any]] = field(default_factory=dict)
    velocities: dict[int, Point] = field(default_factory=dict)
    unmount: list[SensorKey] = field(default_factory=list)
    mount: dict[SensorKey, Mount] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    """By OpenDRIVE id: `Red`, `Yellow`, `Green` or `Off`."""
    weather: dict[str, float] | None = None
    """How the weather differs from that between events."""
    spectator: Pose | None = None
    labels: list[tuple[Point, str, Colour]] = field(default_factory=list)
    lines: list[tuple[Point, Point, Colour, float]] = field(default_factory=list)
    """Each with the seconds for which it shows."""


@dataclass
class Outcome:
    frame: int = 0
    late: bool = False
    """The tick timed out, and then happened."""
    spawned: list[int | str] = field(default_factory=list)
    """For each spawn of the order: the actor, or why there is none."""
    lost: list[int] = field(default_factory=list)
    """Actors that could not be moved, because they are gone."""
    unmounted: dict[SensorKey, str] = field(default_factory=dict)
    """The sensors that could not be mounted, and why."""
    readings: dict[SensorKey, Reading] = field(default_factory=dict)
    dropped: list[SensorKey] = field(default_factory=list)
    newcomers: dict[int, tuple[str, Model]] = field(default_factory=dict)
    """Other clients' vehicles that are new, with their roles."""
    others: dict[int, Motion] = field(default_factory=dict)
    """All of other clients' vehicles."""
