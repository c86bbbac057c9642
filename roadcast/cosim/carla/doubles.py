"""Gives SUMO's road users their doubles in CARLA: actors without physics that are put in place in every step."""

import numpy as np
from scipy.spatial import KDTree

from roadcast.base.arrays import Bools, Floats, Ints, Rows
from roadcast.cosim.arbiter import Stop
from roadcast.cosim.carla.blueprints import fitting_model
from roadcast.cosim.carla.frame import Frame, origin_of
from roadcast.cosim.carla.journal import Journal
from roadcast.cosim.carla.orders import CarlaError, Model, Order, Outcome
from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.cosim.carla.terrain import Terrain
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.mirror import Mirror

MOST_TRIES = 10
_LINGER = 1.1  # an actor stays until it is this much beyond the radius, so that it does not flicker at the rim
_POSITION, _LOW_BEAM, _HIGH_BEAM, _BRAKE, _RIGHT, _LEFT, _REVERSE, _FOG, _INTERIOR, _BEACON = (
    1 << n for n in range(10)
)
_HEADLIGHTS, _HAZARD = _POSITION | _LOW_BEAM, _LEFT | _RIGHT
_LIGHTS = {0: _RIGHT, 1: _LEFT, 2: _HAZARD, 3: _BRAKE, 4: _HEADLIGHTS, 5: _FOG, 6: _HIGH_BEAM, 7: _REVERSE, 11: _BEACON}
"""CARLA's lights for each bit of SUMO's signals."""


class Doubles:
    def __init__(
        self,
        settings: CarlaSettings,
        sumo: Connection,
        mirror: Mirror,
        fleet: Fleet,
        frame: Frame,
        terrain: Terrain,
        models: list[Model],
        journal: Journal,
    ) -> None:
        self._settings, self._vehicle, self._mirror, self._fleet = settings, sumo.api.vehicle, mirror, fleet
        self._frame, self._terrain, self._models, self._journal = frame, terrain, models, journal
        self._origins = np.array([origin_of(model) for model in models]).reshape(-1, 3)
        # The id in CARLA of a station's actor, also where CARLA drives it; 0 without one.
        fleet.add_column("carla_actor", np.int64, 0)
        fleet.add_column("_model", np.int64, -1)
        fleet.add_column("_in_sumo", bool, False)
        fleet.add_column("_shown_pose", np.float64, np.nan, shape=(5,))
        fleet.add_column("_shown_lights", np.int64, 0)
        fleet.add_column("_failed_spawns", np.int64, 0)
        self._actors: Ints = np.empty(0, np.int64)
        self._spawning: Rows = np.empty(0, np.int64)
        self.peak = 0
        self.length_error_m = 0.0
        """The largest difference in length between a vehicle and its double."""

    def model(self, row: int) -> Model:
        return self._models[int(self._fleet["_model"][row])]

    def fill(self, order: Order, of_interest: Rows, headlights: bool) -> None:
        fleet = self._fleet
        ours = (fleet.kind != Kind.ROADSIDE_UNIT) & ~fleet["driven_outside"]
        for row in np.flatnonzero(ours & fleet.alive & (fleet["_model"] < 0)).tolist():
            self._choose_model(row)
        wanted = ours & fleet.on_road
        if self._settings.mirror_radius_m:
            wanted[wanted] = self._near(np.flatnonzero(wanted), of_interest, self._settings.mirror_radius_m)
        fleet["carla_actor"][ours & ~wanted] = 0
        rows = np.flatnonzero(wanted)
        actors, poses = fleet["carla_actor"][rows], self._poses(rows)
        shown = actors > 0
        order.destroy += np.setdiff1d(self._actors, actors).tolist()
        self._actors, self._spawning = actors[shown], rows[~shown]
        order.spawn = [
            (self.model(row).blueprint, tuple(pose))
            for row, pose in zip(self._spawning.tolist(), poses[~shown].tolist(), strict=True)
        ]
        moved = shown & (poses != fleet["_shown_pose"][rows]).any(axis=1)
        order.moved, order.poses = actors[moved], poses[moved]
        fleet["_shown_pose"][rows], fleet["_shown_lights"][self._spawning] = poses, 0
        self._fill_lights(order, rows[shown & (fleet.kind[rows] != Kind.PERSON)], headlights)

    def take(self, outcome: Outcome) -> None:
        fleet = self._fleet
        for row, actor in zip(self._spawning.tolist(), outcome.spawned, strict=True):
            if isinstance(actor, int):
                fleet["carla_actor"][row], fleet["_failed_spawns"][row] = actor, 0
                continue
            self._journal.note("spawn_failed", fleet.ids[row], actor)
            fleet["_failed_spawns"][row] += 1
            if fleet["_failed_spawns"][row] == MOST_TRIES:
                blueprint = self.model(row).blueprint
                raise CarlaError(f"CARLA failed {MOST_TRIES} times to spawn {fleet.ids[row]} as {blueprint}: {actor}")
        spawned = fleet["carla_actor"][self._spawning]
        self._actors = np.concatenate([self._actors, spawned[spawned > 0]])
        if outcome.lost:
            for row in np.flatnonzero(np.isin(fleet["carla_actor"], outcome.lost)).tolist():
                self._journal.note("actor_lost", fleet.ids[row])
                fleet["carla_actor"][row] = 0
            self._actors = np.setdiff1d(self._actors, outcome.lost)
        self.peak = max(self.peak, len(self._actors))

    def _choose_model(self, row: int) -> None:
        fleet, name = self._fleet, self._fleet.ids[row]
        in_sumo = fleet["_in_sumo"][row] = self._mirror.vehicles.get(name) == row
        # What an event puts on the road is a pedestrian or a lorry.
        other = "pedestrian" if fleet.kind[row] == Kind.PERSON else "truck"
        vehicle_class = self._mirror.vehicle_class(row) if in_sumo else other
        fleet["_model"][row] = fitting_model(self._models, vehicle_class, fleet.length[row], int(fleet.key[row]))
        length = self.model(row).length
        if in_sumo and self._settings.match_lengths:
            self._vehicle.setLength(name, length)
            shift = (fleet.length[row] - length) / 2
            fleet.x[row] += shift * np.cos(fleet.heading[row])
            fleet.y[row] += shift * np.sin(fleet.heading[row])
            fleet.length[row] = length
        self.length_error_m = max(self.length_error_m, abs(length - float(fleet.length[row])))

    def _near(self, rows: Rows, centres: Rows, radius_m: float) -> Bools:
        fleet = self._fleet
        tree = KDTree(np.column_stack([fleet.x[centres], fleet.y[centres]]))
        distance, _ = tree.query(np.column_stack([fleet.x[rows], fleet.y[rows]]))
        near: Bools = distance <= radius_m * np.where(fleet["carla_actor"][rows] > 0, _LINGER, 1.0)
        return near

    def _poses(self, rows: Rows) -> Floats:
        """Front bumpers coincide. For an event's obstacle it is the rear, which is what traffic meets."""
        fleet, origins = self._fleet, self._origins[self._fleet["_model"][rows]]
        heading, ahead = fleet.heading[rows], fleet.length[rows] / 2
        for i in np.flatnonzero((fleet.kind[rows] == Kind.OTHER) & ~fleet["_in_sumo"][rows]).tolist():
            ahead[i] = self.model(rows[i]).length - ahead[i]
        z, slope = self._terrain.under(rows)
        front = np.column_stack([fleet.x[rows] + ahead * np.cos(heading), fleet.y[rows] + ahead * np.sin(heading), z])
        return self._frame.actor_poses(front, heading, slope, origins)

    def _fill_lights(self, order: Order, rows: Rows, headlights: bool) -> None:
        fleet, in_sumo = self._fleet, self._fleet["_in_sumo"][rows]
        signals = np.zeros(len(rows), np.int64)
        signals[in_sumo] = list(map(self._vehicle.getSignals, fleet.names(rows[in_sumo])))
        lights = np.full(len(rows), _HEADLIGHTS * headlights)
        for bit, light in _LIGHTS.items():
            lights |= (signals >> bit & 1) * light
        lights[~in_sumo | fleet["wrecked"][rows] | (fleet["stop_order"][rows] != Stop.NONE)] |= _HAZARD
        changed = lights != fleet["_shown_lights"][rows]
        order.lights = dict(zip(fleet["carla_actor"][rows[changed]].tolist(), lights[changed].tolist(), strict=True))
        fleet["_shown_lights"][rows] = lights
