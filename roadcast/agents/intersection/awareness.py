"""Gives each connected vehicle a scene for every junction that it is coming to, and keeps the scenes up to date."""

import heapq
import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from roadcast.agents.intersection.risk import assess
from roadcast.agents.intersection.settings import IntersectionSettings
from roadcast.agents.intersection.state import PARTICLE, SCENE, SIGHTING, TRACK, new_model
from roadcast.base.arrays import Ints, Rows
from roadcast.base.draws import key_of
from roadcast.base.errors import InputError
from roadcast.cosim.fleet import Kind
from roadcast.maps.junctions import Junctions, Records
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.positioning import POSE, PositioningSettings
from roadcast.v2x.radio.state import padded

LONGEST_STEP_S = 0.2
_ROUTE_PERIOD_S = 0.5
_FRESH_S = 0.5
_BEHIND_M = 10.0


class Awareness(Service):
    """`lights` gives the state of the signals at some junctions, which vehicles near them are taken to know."""

    name = "intersection_awareness"

    def __init__(
        self,
        settings: IntersectionSettings,
        positioning: PositioningSettings,
        junctions: Junctions,
        lights: Callable[[Ints], Ints],
        guard_s: float,
    ) -> None:
        self.settings, self.map = settings, junctions
        self._positioning, self._read_lights, self._guard_s = positioning, lights, guard_s
        self.scenes: Records = np.zeros(0, SCENE)
        self.tracks: Records = np.zeros((0, settings.most_tracks), TRACK)
        self.clouds: Records = np.zeros((0, settings.most_tracks, settings.intention.particles), PARTICLE)
        self.active: Ints = np.zeros(0, np.int64)
        """The numbers of the scenes in use."""
        self._by_row: dict[int, dict[int, int]] = {}
        self._free: list[int] = []
        self._changed = False
        self._peak = 0

    def start(self, sim: Context) -> None:
        clock, errors = sim.clock, self._positioning
        if clock.dt > LONGEST_STEP_S:
            raise InputError(
                f"intersections needs a step of {LONGEST_STEP_S} s or less, not {clock.dt:g}: set step=0.1"
            )
        self.model = new_model(
            self.settings,
            **errors.model_dump(),
            heading=math.radians(errors.heading_deg),
            guard_s=self._guard_s,
            dt=clock.dt,
            stream=sim.draws.stream("intersection"),
        )
        for name in ("intersection_risk", "intersection_hazard", "intersection_ttc_s"):
            sim.fleet.add_column(name, np.float64, np.nan)
        sim.fleet.add_column("intersection_postponed", bool, False)
        sim.fleet.add_column("intersection_exposed", bool, False)

    def on_leave(self, sim: Context, rows: Rows) -> None:
        for row in rows.tolist():
            self._keep_scenes(sim, row, [])

    def step(self, sim: Context) -> None:
        fleet = sim.fleet
        equipped = fleet.on_road & fleet.connected & (fleet.kind == Kind.MOTOR_VEHICLE) & ~fleet["wrecked"]
        for row in np.flatnonzero(equipped & sim.clock.turns(fleet.serial, _ROUTE_PERIOD_S)).tolist():
            self._keep_scenes(sim, row, self._courses_ahead(sim, row))
        rows = self.scenes["row"][self.active]
        for row in rows[~equipped[rows]].tolist():
            self._keep_scenes(sim, row, [])
        if self._changed:
            numbers = (number for scenes in self._by_row.values() for number in scenes.values())
            self.active, self._changed = np.fromiter(numbers, np.int64), False
        elif not len(self.active):
            return
        self._assess(sim)

    def metrics(self) -> dict[str, float | None]:
        return {"intersection_assessors_peak": self._peak}

    def _courses_ahead(self, sim: Context, row: int) -> list[int]:
        """A course for each junction within range on the route, and for one that the vehicle has not yet cleared."""
        edges, along_m = sim.navigator.progress(row)
        courses = []
        if along_m < _BEHIND_M:
            scenes = self._by_row.get(row, {}).items()
            courses = [course for course, number in scenes if self.scenes["to_edge"][number] in edges[:1]]
        distance_m = -along_m
        for movement in pairwise(edges):
            distance_m += sim.network.length.item(movement[0])
            if distance_m > self.settings.range_m:
                break
            if movement in self.map.movements:
                courses.append(self.map.movements[movement])
        return courses

    def _keep_scenes(self, sim: Context, row: int, courses: list[int]) -> None:
        scenes = self._by_row.get(row, {})
        if scenes.keys() == set(courses):
            return
        self._changed = True
        for course in scenes.keys() - courses:
            heapq.heappush(self._free, scenes.pop(course))
        for course in courses:
            if course not in scenes:
                scenes[course] = self._open_scene(sim, row, course)
        self._by_row[row] = scenes

    def _open_scene(self, sim: Context, row: int, course: int) -> int:
        if not self._free:
            self._free = list(range(len(self.scenes), len(self.scenes) * 3 // 2 + 16))
            size = self._free[-1] + 1
            self.scenes, self.tracks, self.clouds = (padded(a, size) for a in (self.scenes, self.tracks, self.clouds))
        number = heapq.heappop(self._free)
        scene, way = self.scenes[number], self.map.courses[course]
        scene["row"], scene["key"] = row, sim.fleet.key[row] ^ key_of(self.map.ids[way["junction"]])
        for name in ("junction", "from_edge", "to_edge"):
            scene[name] = way[name]
        self.tracks["count"][number] = 0
        return number

    def _assess(self, sim: Context) -> None:
        fleet, now, active = sim.fleet, sim.clock.now, self.active
        rows = self.scenes["row"][active]
        if len(active):
            own = np.zeros(len(rows), SIGHTING)
            own["time"], own["length"], own["width"] = now, fleet.length[rows], fleet.width[rows]
            for name, error in zip(POSE, fleet["pose_error"][rows].T, strict=True):
                own[name] = fleet[name][rows] + error
            # A warning needs the driver, unless automation drives.
            by_driver = (self.settings.action == "warn") & (fleet.level[rows] < 3)
            self.scenes["delay_s"][active] = self.settings.brake_delay_s + by_driver * fleet["reaction_s"][rows]
            listeners = np.unique(rows)
            self._peak = max(self._peak, len(listeners) * sim.clock.measuring)
            receivers, heard = _heard(sim, listeners)
            bounds = np.array([receivers.searchsorted(rows), receivers.searchsorted(rows, "right")])
            self.lights = self._read_lights(self.scenes["junction"][active])
            beliefs = self.scenes, self.tracks, self.clouds
            assess(self.model, now, active, *beliefs, own, heard, bounds, self.map[:4], self.lights)
        scenes = self.scenes[active]
        for name, combine in (("risk", np.fmax), ("hazard", np.fmax), ("ttc_s", np.fmin)):
            fleet[f"intersection_{name}"].fill(np.nan)
            combine.at(fleet[f"intersection_{name}"], rows, scenes[name])
        for name, flag in (("postponed", "postpones"), ("exposed", "exposed")):
            fleet[f"intersection_{name}"].fill(False)
            fleet[f"intersection_{name}"][rows[scenes[flag]]] = True


def _heard(sim: Context, rows: Rows) -> tuple[Rows, Records]:
    """The beacons of motor vehicles that these rows have lately received, with the receiver of each."""
    neighbours = sim.v2x.neighbours(rows)
    fresh = np.flatnonzero((neighbours.kind == Kind.MOTOR_VEHICLE) & (neighbours.age_s < _FRESH_S))
    heard = np.empty(len(fresh), SIGHTING)
    heard["pseudonym"], heard["time"] = neighbours.sender[fresh], sim.clock.now - neighbours.age_s[fresh]
    for name in (*POSE, "length", "width"):
        heard[name] = getattr(neighbours, name)[fresh]
    return neighbours.receiver[fresh], heard
