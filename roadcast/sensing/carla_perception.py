"""Perception from CARLA's sensors for the stations that carry them, and from the built-in model for all others."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, Rows
from roadcast.cosim.carla.frame import Frame
from roadcast.cosim.carla.rigs import Carrier
from roadcast.cosim.carla.settings import CarlaSettings, Lidar, Radar
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.world import World
from roadcast.sensing.carla_objects import FIXED, RANGE_SENSORS, Objects, find_objects
from roadcast.sensing.fine_detail import detail_map, detail_towards, share_with_detail
from roadcast.sensing.perception import Detections
from roadcast.sensing.point_clouds import Tracks, bounds, follow
from roadcast.sensing.sensors import Sensors

CARLA_SENSOR_CLASS = 5
"""The monitor compares object counts only within a class of sensors."""
_SAME_OBJECT_M = 1.5


@dataclass
class _View:
    """What one station made of its last complete set of data."""

    tracks: Tracks = field(default_factory=Tracks.none)
    kind: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Of the first tracks, which are those seen then."""
    numbered: int = 0


class CarlaPerception:
    def __init__(
        self,
        settings: CarlaSettings,
        built_in: Sensors,
        carriers: Mapping[int, Carrier],
        frame: Frame,
        clock: Clock,
        fleet: Fleet,
        world: World,
    ) -> None:
        self._settings, self._built_in, self._carriers, self._frame = settings, built_in, carriers, frame
        self._clock, self._fleet, self._world = clock, fleet, world
        self._views: dict[int, _View] = {}
        """By row, once a station's sensors have delivered."""
        self._serials: dict[int, int] = {}
        # The share of a camera frame's tiles that hold fine detail.
        fleet.add_column("fine_detail", np.float64, np.nan)
        fleet.add_column("sensor_class", np.int64, -1)

    def update(self) -> None:
        fleet, world = self._fleet, self._world
        for row, serial in list(self._serials.items()):
            if serial not in self._carriers or not fleet.on_road[row]:
                del self._serials[row], self._views[row]
        for carrier in self._carriers.values():
            if fleet.on_road[carrier.row]:
                self._look(carrier)
        with self._standing_in():
            self._built_in.update()
        # The built-in model has listed what the drivers of our stations overlook. Their sensors may have seen it.
        for row in list(world.missed):
            if row in self._views:
                world.missed[row] = self._undetected(self._views[row], np.array(world.missed[row])).tolist()
            if fleet["driven_outside"][row] or not world.missed[row]:
                del world.missed[row]

    def detections(self, rows: Rows) -> Detections:
        with self._standing_in():
            parts = [self._built_in.detections(rows)]
        parts += [self._detections(row) for row in rows.tolist() if row in self._views]
        if len(parts) == 1:
            return parts[0]
        place = np.zeros(self._fleet.capacity, np.int64)
        place[rows] = np.arange(len(rows))
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(place[columns[0]], kind="stable")
        return Detections(*(column[order] for column in columns))

    @contextmanager
    def _standing_in(self) -> Iterator[None]:
        """The built-in model skips our stations. Where there is only a camera, its frames set that model's range."""
        fleet, world, rows = self._fleet, self._world, list(self._views)
        cameras = np.flatnonzero(np.isfinite(fleet["fine_detail"]))
        true_share = world.sensor_share[cameras]
        clarity = np.minimum(fleet["fine_detail"][cameras] / self._settings.clear_view_detail, 1)
        world.sensor_share[cameras] = clarity * world.reported_share[cameras]
        calm, world.calm = world.calm, world.calm and bool((clarity == 1).all())
        fleet["has_sensors"][rows] = False
        try:
            yield
        finally:
            fleet["has_sensors"][rows] = True
            world.sensor_share[cameras], world.calm = true_share, calm

    def _look(self, carrier: Carrier) -> None:
        """After a dropped frame, what the station saw last stands for one more step."""
        fleet, row, rig = self._fleet, carrier.row, carrier.rig
        picture = carrier.readings.get("camera")
        if picture is not None:
            detail = detail_map(picture.values)
            fleet["fine_detail"][row] = share_with_detail(detail, self._settings.least_detail)
            fleet["has_sensors"][row] = True
        name = next((name for name in RANGE_SENSORS if name in rig.sensors), None)
        if name is None or name not in carrier.readings or (rig.camera and picture is None):
            return
        sensor: Lidar | Radar = getattr(rig, name)
        objects = find_objects(name, carrier.readings[name], sensor, carrier.body)
        x, y = self._frame.to_map(*objects.centre.T)
        # A fault that the self-test reports shortens the range, as in the built-in model.
        share = self._world.reported_share[row]
        distance = np.hypot(x - fleet.x[row], y - fleet.y[row])
        seen = distance <= (sensor.range_m * share if share < 1 else np.inf)
        if rig.camera and picture is not None:
            in_camera = (objects.points - picture.to_world[:3, 3]) @ picture.to_world[:3, :3]
            towards = detail_towards(detail, picture.values.shape, rig.camera.fov_deg, in_camera)
            _, best = bounds(towards, objects.label, len(seen))
            seen &= best >= np.where(distance > self._settings.sure_range_m, self._settings.least_detail, 0.0)
        self._serials[row] = carrier.serial
        self._report(row, self._views.setdefault(row, _View()), objects, np.column_stack([x, y]), seen, name)

    def _report(self, row: int, view: _View, objects: Objects, xy: Floats, seen: Bools, sensor: str) -> None:
        fleet, users = self._fleet, seen & (objects.kind != FIXED)
        labelled, count = sensor == "semantic_lidar", int(users.sum())
        numbers = objects.actor[users] if labelled else view.numbered + np.arange(count)
        view.tracks = follow(view.tracks, xy[users], numbers, labelled, self._clock.now, fleet.heading[row])
        view.kind, view.numbered = objects.kind[users], view.numbered + count
        fleet["objects_detected"][row], fleet["sensor_class"][row] = seen.sum(), CARLA_SENSOR_CLASS

        # An object counts as an obstacle once its speed is known.
        along = view.tracks.velocity[:count] @ [np.cos(fleet.heading[row]), np.sin(fleet.heading[row])]
        gaps = np.where(np.isnan(along) | (fleet.kind[row] == Kind.ROADSIDE_UNIT), np.inf, objects.gap_m[users])
        fleet["obstacle_distance"][row] = gap = gaps.min(initial=np.inf)
        fleet["obstacle_speed"][row] = along[gaps.argmin()] if gap < np.inf else 0.0

    def _detections(self, row: int) -> Detections:
        view = self._views[row]
        known = np.flatnonzero(~np.isnan(view.tracks.velocity[: len(view.kind), 0]))
        tracks = view.tracks
        track = (tracks.number[known].astype(np.uint64) + self._fleet.key[row]) * np.uint64(0x9E3779B97F4A7C15)
        (x, y), speed = tracks.xy[known].T, np.hypot(*tracks.velocity[known].T)
        return Detections(np.full(len(known), row), track, view.kind[known], x, y, tracks.heading[known], speed)

    def _undetected(self, view: _View, others: Rows) -> Rows:
        """Those on whose bodies no track lies."""
        fleet, (x, y) = self._fleet, view.tracks.xy.T
        east, north = x - fleet.x[others, None], y - fleet.y[others, None]
        cos, sin = np.cos(fleet.heading[others, None]), np.sin(fleet.heading[others, None])
        on_it = np.abs(east * cos + north * sin) <= fleet.length[others, None] / 2 + _SAME_OBJECT_M
        on_it &= np.abs(north * cos - east * sin) <= fleet.width[others, None] / 2 + _SAME_OBJECT_M / 2
        missed: Rows = others[~on_it.any(axis=1)]
        return missed
