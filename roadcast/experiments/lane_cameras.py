"""Gives automated vehicles a camera and a lane tracker. It draws their pictures from the truth, unless CARLA does."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field, ValidationError

from roadcast.base.arrays import Rows
from roadcast.base.settings import Positive, Settings, Share
from roadcast.cosim.carla.settings import Camera as CarlaCamera
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.cosim.world import World
from roadcast.maps.lanes import LaneMap
from roadcast.sensing.lanes.camera import Camera
from roadcast.sensing.lanes.frames import LEAST_SIDE_PX
from roadcast.sensing.lanes.render import Conditions, Viewpoint, render
from roadcast.sensing.lanes.tracker import MOST_LANES, LaneTracker, TrackerSettings
from roadcast.v2x.behaviour import Context, Service

_CAMERA = Camera(pitch_deg=0.0)
_MARKED_AHEAD_M = 30.0  # junctions have no markings, and the map says so
_ALONG_THE_LANE = 0.15  # radians
_STALE_S = 5.0


class LaneCameraSettings(Settings):
    """Lane tracking in automated vehicles. The defaults are our assumptions."""

    share: Share = 0.0
    """The share of automated vehicles that track their lane."""
    period_s: Positive = 0.5
    """The time between a vehicle's frames."""
    width_px: Annotated[int, Field(ge=160, le=3840)] = 320
    """Of rendered frames, which are 16 by 9."""
    shadows: Share = 0.3
    """In rendered frames: from 0 for none to 1, when half of the road is in shade."""
    wear: Share = 0.3
    """From 0 for fresh paint to 1, when half of it has gone."""
    trusted_from: Annotated[float, Field(gt=0, le=1)] = 0.6
    """CLoAS takes confidence as a share of this, and treats a share below 1 as it does a failing self-test."""
    tracker: TrackerSettings = TrackerSettings(particles=100, rows=48)
    """The particle filter."""


class LaneCameras(Service):
    name = "lane_camera"

    def __init__(self, settings: LaneCameraSettings, world: World) -> None:
        self._settings, self._world = settings, world
        self._lens = _CAMERA.lens(settings.width_px, settings.width_px * 9 // 16)
        self._trackers: dict[int, LaneTracker] = {}
        self._frames, self._confidence = 0, 0.0

    def start(self, sim: Context) -> None:
        self._map = LaneMap(sim.network)
        sim.fleet.add_column("has_lane_camera", bool, False)
        # Both are NaN without a camera, and where there have been no markings to see for a while.
        sim.fleet.add_column("lane_confidence", np.float64, np.nan)
        sim.fleet.add_column("lane_evidence", np.float64, np.nan)
        sim.fleet.add_column("_lane_frame_s", np.float64, -np.inf)
        self._table = sim.recorder.table(
            "lane_tracking",
            "Each frame of each lane camera.",
            time_s=TIME,
            vehicle=VEHICLE,
            confidence=Column(float, "From 0 to 1."),
            offset_m=Column(float, "The estimate of how far the vehicle is to the left of its lane's middle."),
            true_offset_m=Column(float, "The same on the map."),
            lane=Column(int, "The estimate of its lane, counted from 0 on the right."),
            true_lane=Column(int, "The same on the map."),
            sensor_share=Column(float, "The share of their range that sensors truly have left there."),
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        chosen = sim.draws.uniform("lane camera", sim.fleet.key[rows]) < self._settings.share
        sim.fleet["has_lane_camera"][rows] = chosen & sim.fleet.automated[rows]

    def on_leave(self, sim: Context, rows: Rows) -> None:
        for row in rows.tolist():
            self._trackers.pop(row, None)

    def step(self, sim: Context) -> None:
        fleet, clock = sim.fleet, sim.clock
        due = fleet["has_lane_camera"] & clock.turns(fleet.serial, self._settings.period_s)
        rows = np.flatnonzero(due & fleet.on_road & (fleet.edge >= 0))
        if not len(rows):
            return
        place = self._map.locate(fleet.edge[rows], fleet.x[rows], fleet.y[rows])
        for i, row in enumerate(rows.tolist()):
            marked_m = self._map.carriageways[fleet.edge[row]].along[-1] - place.along_m[i]
            aligned = np.cos(fleet.heading[row] - place.heading[i]) > np.cos(_ALONG_THE_LANE)
            if place.lane[i] >= 0 and marked_m >= _MARKED_AHEAD_M and aligned:
                self._look(sim, row, place.along_m[i], place.offset_m[i], place.lane[i])
        stale = rows[clock.now - fleet["_lane_frame_s"][rows] > _STALE_S]
        fleet["lane_confidence"][stale] = np.nan
        fleet["lane_evidence"][rows] = np.minimum(fleet["lane_confidence"][rows] / self._settings.trusted_from, 1)

    def metrics(self) -> Mapping[str, float | None]:
        return {
            "lane_frames": self._frames,
            "lane_confidence": self._confidence / self._frames if self._frames else None,
        }

    def _look(self, sim: Context, row: int, along_m: float, true_offset_m: float, true_lane: int) -> None:
        fleet, now, settings, camera = sim.fleet, sim.clock.now, self._settings, _CAMERA
        road, share = self._map.carriageways[fleet.edge[row]], self._world.sensor_share[row]
        mounted, ahead_m, left_m = fleet["camera_settings"][row] if "camera_settings" in fleet else None, 0.0, 0.0
        if mounted and (usable := _as_lane_camera(mounted)):
            if (frame := fleet["camera"][row]) is None:  # none has come yet, or this one was dropped
                return
            camera, ahead_m, left_m = usable, mounted.forward_m, mounted.left_m
        else:
            view = Viewpoint(fleet.x[row], fleet.y[row], fleet.heading[row], 0.0, along_m)
            frame = render(
                road, self._lens, view, Conditions(settings.shadows, settings.wear, 1 - share), sim.clock.tick
            )
        dt = now - fleet["_lane_frame_s"][row]
        if dt > max(1.5 * settings.period_s, 1.5 * sim.clock.dt) or self._trackers[row].camera != camera:
            seed = int(sim.draws.uniform("lane tracker", fleet.key[row], sim.clock.tick)[0] * 2**52)
            self._trackers[row], dt = LaneTracker(camera, settings.tracker, seed), settings.period_s
        found = self._trackers[row].update(frame, dt, fleet.speed[row], min(len(road.borders) - 1, MOST_LANES))
        fleet["lane_confidence"][row], fleet["_lane_frame_s"][row] = found.confidence, now
        if sim.clock.measuring:
            self._frames, self._confidence = self._frames + 1, self._confidence + found.confidence
        self._table.add(
            time_s=now,
            vehicle=fleet.ids[row],
            confidence=found.confidence,
            offset_m=found.offset_m - left_m - ahead_m * found.heading,
            true_offset_m=true_offset_m,
            lane=found.lane,
            true_lane=true_lane,
            sensor_share=share,
        )


def _as_lane_camera(mounted: CarlaCamera) -> Camera | None:
    """None for one that does not look ahead, or is beyond what the tracker takes."""
    if mounted.yaw_deg % 360 or min(mounted.width, mounted.height) < LEAST_SIDE_PX:
        return None
    try:
        height_m = _CAMERA.height_m if mounted.up_m is None else mounted.up_m
        return Camera(field_of_view_deg=mounted.fov_deg, height_m=height_m, pitch_deg=-mounted.pitch_deg)
    except ValidationError:
        return None
