"""The built-in sensor model, and drivers' eyes. It reads the truth and hands agents only what they could perceive."""

from typing import Annotated

import numpy as np
from pydantic import Field

from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.base.draws import Draws
from roadcast.base.settings import NonNegative, Positive, Settings, Share
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.world import World
from roadcast.maps.buildings import Buildings
from roadcast.maps.grid import PointGrid, grid_of
from roadcast.maps.network import Network
from roadcast.sensing.perception import Detections, add_perception_columns
from roadcast.sensing.sight import CONSPICUITY_SPREAD, Bodies, detect, nearest_ahead, overlook

_ROADSIDE_RANGE_SHARE = 0.5  # posts and signs are smaller than vehicles
_VERGE_M = 2.0
_CORRIDOR_HALF_WIDTH_M = 1.6
_USUAL_BRAKING = 4.5  # m/s2, SUMO's default
_USUAL_REACTION_S = 1.0
_FEW_CALLS = 16
_Range = Annotated[float, Field(gt=0, le=2000)]


class SensorSettings(Settings):
    """Automated vehicles' sensors, taken together as one. Every default is our assumption."""

    range_m: _Range = 200.0
    """The farthest that they detect a road user in clear conditions. Road-side objects show at half of it."""
    field_of_view_deg: Annotated[float, Field(gt=0, le=360)] = 120.0
    """Centred on the heading. Road-side units see all around."""
    position_noise_m: NonNegative = 0.3
    """The standard deviation of a detection's position."""
    speed_noise: NonNegative = 0.3
    """The standard deviation of a detection's speed, in m/s."""
    heading_noise_deg: NonNegative = 2.0
    """The standard deviation of a detection's heading."""
    dropout: Share = 0.03
    """The chance that one scan leaves out an object in range. Tracking bridges such gaps, so driving is unaffected."""
    scan_period_s: Positive = 0.5
    """How often objects are counted. What a vehicle misses is worked out in every step."""
    roadside_spacing_m: Annotated[float, Field(ge=2)] = 25.0
    """The distance between the posts, signs and trees that line every road."""
    eye_range_m: _Range = 300.0
    """How far an attentive driver notices road users in clear conditions."""
    impaired_below: Share = 0.7
    """For the metrics, sensors are impaired when less than this share of their range is left."""


def roadside_objects(network: Network, spacing_m: float) -> Bodies:
    """Evenly spaced along the right-hand verge of every road for cars."""
    counts = np.where(network.car_lanes > 0, np.rint(network.length / spacing_m), 0).astype(np.int64)
    edges = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(edges)) - np.repeat(np.cumsum(counts) - counts, counts)
    x, y, heading = network.pose(edges, (place + 0.5) / counts[edges] * network.length[edges])
    aside, still = network.width[edges] / 2 + _VERGE_M, np.zeros(len(edges))
    keys = np.arange(len(edges), dtype=np.uint64)
    return Bodies(x + aside * np.sin(heading), y - aside * np.cos(heading), heading, still, still, keys)


class Sensors:
    def __init__(
        self,
        settings: SensorSettings,
        clock: Clock,
        fleet: Fleet,
        world: World,
        network: Network,
        buildings: Buildings,
        draws: Draws,
    ) -> None:
        self._settings, self._clock, self._fleet, self._world = settings, clock, fleet, world
        self._walls, self._draws, self._stream = buildings.index, draws, draws.stream("sight")
        self._half_angle = float(np.radians(settings.field_of_view_deg) / 2)
        self._roadside = roadside_objects(network, settings.roadside_spacing_m)
        self._roadside_grid = grid_of(self._roadside.x, self._roadside.y, np.ones(len(self._roadside.x), bool))
        self._grid: PointGrid | None = None
        self._of_all: tuple[Detections, list[int]] | None = None
        self._single_calls = 0
        self._was_calm = True
        add_perception_columns(fleet)

    def update(self) -> None:
        fleet, world = self._fleet, self._world
        self._grid, self._of_all, self._single_calls = None, None, 0
        due = self._clock.turns(fleet.serial, self._settings.scan_period_s)
        if len(fleet.entered):
            fleet["has_sensors"][fleet.entered] |= fleet.automated[fleet.entered]
            due[fleet.entered] = True
        if not (world.calm and self._was_calm):
            fleet["visibility_m"][:], fleet["grip"][:] = world.visibility_m, world.grip
            fleet["sensor_health"][:] = world.reported_share
        self._was_calm = world.calm
        if len(rows := np.flatnonzero(due & fleet["has_sensors"] & fleet.on_road)):
            self._scan(rows)
        world.missed = self._find_missed()

    def detections(self, rows: Rows) -> Detections:
        """When many stations ask one by one, all are worked out at once. That changes no answer."""
        self._single_calls += len(rows) == 1
        if len(rows) != 1 or self._single_calls <= _FEW_CALLS:
            return self._measure(rows)
        if self._of_all is None:
            everybody = np.arange(self._fleet.capacity + 1)
            found = self._measure(everybody[:-1])
            self._of_all = found, found.observer.searchsorted(everybody).tolist()
        (found, starts), row = self._of_all, rows.item()
        own = slice(starts[row], starts[row + 1])
        return Detections._make([column[own].copy() for column in found])

    def _measure(self, rows: Rows) -> Detections:
        fleet, settings = self._fleet, self._settings
        rows = rows[fleet["has_sensors"][rows] & fleet.on_road[rows]]
        who, what = self._detect(rows, self._bodies, self._road_users)
        observer = rows[who]
        track = fleet.key[observer] * np.uint64(0x9E3779B97F4A7C15) ^ fleet.key[what] ^ self._stream

        def noisy(column: str, spread: float) -> Floats:
            true: Floats = fleet[column][what]
            return true + spread * self._draws.normal(f"detected {column}", track, self._clock.tick)

        return Detections(
            observer,
            track,
            fleet.kind[what],
            noisy("x", settings.position_noise_m),
            noisy("y", settings.position_noise_m),
            noisy("heading", np.radians(settings.heading_noise_deg)) % (2 * np.pi),
            np.maximum(noisy("speed", settings.speed_noise), 0.0),
        )

    @property
    def _bodies(self) -> Bodies:
        fleet = self._fleet
        return Bodies(fleet.x, fleet.y, fleet.heading, fleet.speed, fleet.length, fleet.key)

    @property
    def _road_users(self) -> PointGrid:
        if self._grid is None:
            fleet = self._fleet
            self._grid = grid_of(fleet.x, fleet.y, fleet.on_road & (fleet.kind != Kind.ROADSIDE_UNIT.value))
        return self._grid

    def _detect(self, rows: Rows, targets: Bodies, grid: PointGrid, range_share: float = 1.0) -> tuple[Ints, Ints]:
        range_m = self._settings.range_m * range_share * self._world.sensor_share[rows]
        half_angle = np.where(self._fleet.kind[rows] == Kind.ROADSIDE_UNIT, np.pi, self._half_angle)
        dropout, scan = self._settings.dropout, self._clock.tick
        return detect(self._bodies, rows, range_m, half_angle, targets, grid, self._walls, dropout, self._stream, scan)

    def _scan(self, rows: Rows) -> None:
        fleet, settings, bodies = self._fleet, self._settings, self._bodies
        who, what = self._detect(rows, bodies, self._road_users)
        passing, _ = self._detect(rows, self._roadside, self._roadside_grid, _ROADSIDE_RANGE_SHARE)
        fleet["objects_detected"][rows] = np.bincount(np.concatenate([who, passing]), minlength=len(rows))
        gap, speed = nearest_ahead(bodies, rows, who, what, _CORRIDOR_HALF_WIDTH_M)
        for column, true, spread in (
            ("obstacle_distance", gap, settings.position_noise_m),
            ("obstacle_speed", speed, settings.speed_noise * (gap < np.inf)),
        ):
            fleet[column][rows] = true + spread * self._draws.normal(column, fleet.key[rows], self._clock.tick)

    def _find_missed(self) -> dict[int, list[int]]:
        fleet, world, settings = self._fleet, self._world, self._settings
        clear_m = min(settings.range_m * (1 - CONSPICUITY_SPREAD), settings.eye_range_m / 2)
        if world.calm and _stopping_m(float(fleet.speed.max())) <= clear_m:
            return {}
        rows = np.flatnonzero(fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE))
        sensor_m = settings.range_m * world.sensor_share[rows] * fleet["has_sensors"][rows]
        eye_m = (
            np.minimum(settings.eye_range_m * world.eye_share[rows], world.visibility_m[rows]) * fleet.attentive[rows]
        )
        reaction_s = fleet["reaction_s"][rows] if "reaction_s" in fleet else np.full(len(rows), _USUAL_REACTION_S)
        speed = fleet.speed[rows]
        sure_m = np.maximum(sensor_m * (1 - CONSPICUITY_SPREAD), eye_m - speed * reaction_s)
        # SUMO's drivers steer around things long before they would brake for them.
        disturbed = (world.sensor_share[rows] < 1) | (world.visibility_m[rows] < np.inf)
        horizon_m = np.maximum(_stopping_m(speed), clear_m * disturbed)
        short = sure_m < horizon_m
        if not short.any():
            return {}
        sight = (horizon_m[short], sensor_m[short], eye_m[short], reaction_s[short].astype(np.float64))
        who, what = overlook(self._bodies, rows[short], *sight, self._half_angle, self._road_users, self._stream)
        missed: dict[int, list[int]] = {}
        for row, other in zip(who.tolist(), what.tolist(), strict=True):
            missed.setdefault(row, []).append(other)
        return missed


def _stopping_m[T: (Floats, float)](speed: T) -> T:
    return speed * _USUAL_REACTION_S + speed**2 / (2 * _USUAL_BRAKING)
