"""How wrong a vehicle is about its own pose, and so how wrong its beacons are."""

import math

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.base.settings import NonNegative, Positive, Settings
from roadcast.cosim.fleet import Kind
from roadcast.v2x.behaviour import Context, Service

POSE = ("x", "y", "heading", "speed", "acceleration")
"""The order of the fleet's column `pose_error`."""


class PositioningSettings(Settings):
    """Standard deviations of the errors. They apply with `intersections` or `pseudonyms`, and are our assumptions."""

    position_m: NonNegative = 1.0
    """Of each coordinate. 1 m is about good enough to tell the lane."""
    drift_s: Positive = 10.0
    """The correlation time of the error in position, which therefore does not average out during one approach."""
    heading_deg: NonNegative = 2.0
    """Of the heading, anew in each step."""
    speed: NonNegative = 0.15
    """Of the speed, in m/s, anew in each step."""
    acceleration: NonNegative = 0.3
    """Of the acceleration, in m/s2, anew in each step."""


class Positioning(Service):
    name = "positioning"

    def __init__(self, settings: PositioningSettings) -> None:
        self.settings = s = settings
        self._spread = np.array([s.position_m, s.position_m, math.radians(s.heading_deg), s.speed, s.acceleration])

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("pose_error", np.float64, 0.0, shape=(len(POSE),))
        self._kept = np.array([1, 1, 0, 0, 0]) * math.exp(-sim.clock.dt / self.settings.drift_s)

    def on_enter(self, sim: Context, rows: Rows) -> None:
        self._renew(sim, rows[sim.fleet.kind[rows] == Kind.MOTOR_VEHICLE], "first pose error", np.zeros(len(POSE)))

    def step(self, sim: Context) -> None:
        fleet = sim.fleet
        rows = np.flatnonzero(fleet.on_road & fleet.connected & (fleet.kind == Kind.MOTOR_VEHICLE))
        self._renew(sim, rows, "pose error", self._kept)

    def _renew(self, sim: Context, rows: Rows, purpose: str, kept: np.ndarray) -> None:
        errors, size = sim.fleet["pose_error"], len(POSE)
        counters = np.tile(sim.clock.tick * size + np.arange(size), len(rows))
        fresh = sim.draws.normal(purpose, sim.fleet.key[rows].repeat(size), counters).reshape(-1, size)
        errors[rows] = errors[rows] * kept + fresh * self._spread * np.sqrt(1 - kept**2)
