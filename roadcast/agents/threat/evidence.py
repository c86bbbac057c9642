"""Turns what a vehicle senses and has been told into soft evidence for the road diagram."""

import math
from typing import NamedTuple

import numpy as np

from roadcast.agents.lookout import travel_speed, warnings_ahead
from roadcast.agents.threat.settings import ThreatSettings
from roadcast.base.arrays import Bools, Floats, Rows, kernel
from roadcast.cosim.arbiter import GENTLE_BRAKING
from roadcast.v2x.behaviour import Context
from roadcast.v2x.messages import Cause, Hazard

_HEALTH = ("good", "weak", "failed")
NODES = {
    "obstacle": ("near", "middle", "far"),
    "motion": ("closing", "steady"),
    "visibility": ("poor", "good"),
    "grip": ("low", "good"),
    "sensors": _HEALTH,
    "steering": _HEALTH,
    "brakes": _HEALTH,
    "energy": ("enough", "lack", "dangerous"),
    "warned": ("near", "far"),
    "refuge": ("near", "far"),
    "destination": ("near", "far"),
}
"""The nodes that get evidence, and their states."""

# Our assumptions.
_HEALTH_READS = np.array([1.0, 0.5, 0.1])
_NONSENSE = 0.005  # the chance that a reading means nothing, so that no single one can be conclusive
_LEAST_NOISE = 0.1
_ROUTE_MATTERS_M = 5000.0  # with more range than this, the end of the route is not looked up
_NEAR_REFUGE_M = 40.0
_DANGERS = frozenset(Cause) - {Cause.HARD_BRAKING, Cause.SLOW_TRAFFIC, Cause.AUTOMATION_DROPPED, Cause.STOPPED_VEHICLE}


class Observation(NamedTuple):
    likelihoods: dict[str, Floats]
    warnings: dict[int, Hazard]
    """The nearest warning ahead, by the vehicle's position among the rows."""


def observe(sim: Context, rows: Rows, uneasy: Bools, settings: ThreatSettings) -> Observation:
    """Looking along a route is costly. It is done for the `uneasy`, and for those with a poor reading."""
    fleet, speed = sim.fleet, travel_speed(sim, rows)
    noise = np.maximum(fleet["self_test_noise"][rows], _LEAST_NOISE)
    gauge = np.maximum(fleet["range_gauge_m"][rows], 1.0)
    uneasy = uneasy | (gauge < _ROUTE_MATTERS_M) | (fleet["sensor_health"][rows] < 1)
    left_m, warned_m = np.full((2, len(rows)), np.inf)
    warnings: dict[int, Hazard] = {}
    if uneasy.any():
        left_m[uneasy] = sim.navigator.distance_left(rows[uneasy])
        reach = np.where(uneasy, speed * settings.warned_within_s, -1.0)
        for hazard, places, distance in warnings_ahead(sim, rows, _DANGERS, reach):
            nearer = (distance > 0) & (distance < warned_m[places])
            warned_m[places[nearer]] = distance[nearer]
            warnings.update(dict.fromkeys(places[nearer].tolist(), hazard))

    pulling_over_m = speed * 1.5 + speed**2 / (2 * GENTLE_BRAKING)
    spread = np.maximum(fleet["gauge_noise"][rows], _LEAST_NOISE)
    needed_m = np.clip(left_m, 1.0, _ROUTE_MATTERS_M / 2)
    reserve_m = np.minimum(pulling_over_m + speed * settings.energy_reserve_s, needed_m)
    energy = _chances(np.log(gauge / np.array([needed_m, reserve_m])) / spread).T
    own_speed = fleet.speed[rows]
    closing = (own_speed - fleet["obstacle_speed"][rows]) * (fleet["obstacle_distance"][rows] < np.inf)
    return Observation(
        {
            "obstacle": _bands(fleet["obstacle_distance"][rows] / (own_speed + 1), [1.0, 3.0], 0.25),
            "motion": _bands(-closing, [-3.0], 1.0),
            "visibility": _bands(fleet["visibility_m"][rows], [150.0], 20.0),
            "grip": _bands(fleet["grip"][rows], [0.5], 0.1),
            "sensors": _bands(-fleet["sensor_health"][rows], [-0.7, -0.25], 0.05),
            "steering": _health(fleet["steering_test"][rows], noise),
            "brakes": _health(fleet["brake_test"][rows], noise),
            "energy": energy + _NONSENSE,
            "warned": np.column_stack([warned_m < np.inf, warned_m == np.inf]).astype(float),
            "refuge": _bands(pulling_over_m, [_NEAR_REFUGE_M], 10.0),
            "destination": _bands(left_m / speed, [settings.arriving_within_s], 2.0),
        },
        warnings,
    )


def _bands(reading: Floats, bounds: list[float], noise: float) -> Floats:
    """The chance that the true value lies in each band between rising bounds."""
    return _chances((np.array(bounds)[:, None] - reading) / noise).T


@kernel
def _chances(bounds: Floats) -> Floats:
    """The same for a standard normal value, with a column of bounds for each vehicle."""
    chances = np.empty((len(bounds) + 1, bounds.shape[1]))
    for vehicle in range(bounds.shape[1]):
        below = 0.0
        for band in range(len(bounds)):
            up_to = 0.5 * math.erfc(-bounds[band, vehicle] / math.sqrt(2))
            chances[band, vehicle], below = max(up_to - below, 0.0), up_to
        chances[-1, vehicle] = 1 - below
    return chances


def _health(reading: Floats, noise: Floats) -> Floats:
    density: Floats = np.exp(-0.5 * ((reading - _HEALTH_READS[:, None]) / noise) ** 2) / (noise * np.sqrt(2 * np.pi))
    return density.T + _NONSENSE
