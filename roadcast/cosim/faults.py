"""The truth about vehicles' energy, brakes and steering. No agent may read it."""

from enum import IntEnum

import numpy as np

from roadcast.base.arrays import Floats, Rows
from roadcast.base.draws import Draws
from roadcast.base.settings import NonNegative, Positive, Settings
from roadcast.cosim.clock import Clock
from roadcast.cosim.events import BrakeFault, EnergyLoss, PartFault, SteeringFault, VehicleFault
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.recorder import TIME, VEHICLE, Column, Recorder
from roadcast.cosim.world import PlacedEvent, World


class Health(IntEnum):
    GOOD = 0
    WEAK = 1
    FAILED = 2


PARTS = ("brakes", "steering")
STRENGTH = np.array([1.0, 0.5, 0.1])
"""The share of its strength that a part has in each state of health."""
_AT_REST = 0.1  # m/s
_LEAST_DRIFT_M = 15.0


class FaultSettings(Settings):
    """Vehicles' energy, their self-tests, and help after a breakdown. Every default is our assumption."""

    range_km: Positive = 800.0
    """How far a motor vehicle gets on the energy with which it enters."""
    help_after_s: NonNegative = 180.0
    """A vehicle that has stood for this long after a stop, or without energy, is repaired and refuelled."""
    self_test_noise: NonNegative = 0.1
    """The standard deviation of the self-tests of brakes and steering, which read 1 when good and 0.5 when weak."""
    gauge_noise: NonNegative = 0.1
    """The standard deviation of the logarithm of the range gauge. Half its variance is each vehicle's own bias."""
    glitches_per_hour: NonNegative = 0.0
    """How often each self-test and the gauge give meaningless readings for a while."""
    glitch_s: Positive = 2.0
    """How long a glitch lasts."""


class Faults:
    """Call `update` after the world's, since it changes what the world lets faulty vehicles do."""

    def __init__(
        self, settings: FaultSettings, clock: Clock, fleet: Fleet, world: World, draws: Draws, recorder: Recorder
    ) -> None:
        self._settings, self._clock, self._fleet, self._world, self._draws = settings, clock, fleet, world, draws
        self._events = [event for event in world.events if isinstance(event.settings, VehicleFault)]
        fleet.add_column("_strikes_at_s", np.float64, np.nan, (len(self._events),))
        fleet.add_column("_health", np.int64, Health.GOOD, (len(PARTS),))
        fleet.add_column("_health_changes_s", np.float64, np.inf, (len(PARTS),))
        fleet.add_column("_health_next", np.int64, Health.GOOD, (len(PARTS),))
        fleet.add_column("_holds_lane_s", np.float64, 0.0)
        # Both are odometer readings.
        fleet.add_column("_runs_off_m", np.float64, np.inf)
        fleet.add_column("_empty_m", np.float64, settings.range_km * 1000)
        fleet.add_column("_faulty", bool, False)
        fleet.add_column("_stranded", bool, False)
        fleet.add_column("_standing_s", np.float64, 0.0)
        self.counts = {"faults": 0, "strandings": 0, "vehicles_helped": 0}
        self.stranded: Rows = np.empty(0, np.int64)
        """The vehicles that have no energy now."""
        self._table = recorder.table(
            "faults",
            "What truly happened to vehicles' brakes, steering and energy.",
            time_s=TIME,
            vehicle=VEHICLE,
            part=Column(str, "`brakes`, `steering` or `energy`."),
            change=Column(str, "`weak`, `failed` or `recovered`; for energy `low` or `stranded`; or `helped`."),
            range_m=Column(float, "How far the vehicle's energy would still take it."),
        )

    def strength(self, rows: Rows) -> Floats:
        """The share of their strength that brakes and steering have, in a row for each vehicle."""
        strength: Floats = STRENGTH[self._fleet["_health"].take(rows, axis=0)]
        return strength

    def range_m(self, rows: Rows) -> Floats:
        left: Floats = np.maximum(self._fleet["_empty_m"][rows] - self._fleet.odometer[rows], 0.0)
        return left

    def update(self) -> None:
        fleet, world = self._fleet, self._world
        for number, event in enumerate(self._events):
            if event.settings.is_active(self._clock.now):
                self._strike(number, event)
        rows = self.stranded = (fleet["_faulty"] | (fleet.odometer >= fleet["_empty_m"])).nonzero()[0]
        if len(rows):
            rows = self.stranded = rows[fleet.alive[rows] & (fleet.kind[rows] == Kind.MOTOR_VEHICLE)]
        if not len(rows):
            return
        rows = rows[~fleet["wrecked"][rows]]
        self._progress(rows)
        self._help(rows)
        self.stranded = rows[fleet["_stranded"][rows] & fleet.on_road[rows]]
        world.calm = False
        world.brake_share[rows] *= self.strength(rows)[:, 0]
        world.speed_limit[self.stranded] = 0.0
        world.off_road = rows[fleet.on_road[rows] & (fleet.odometer[rows] >= fleet["_runs_off_m"][rows])].tolist()

    def _strike(self, number: int, placed: PlacedEvent) -> None:
        fleet, fault, now = self._fleet, placed.settings, self._clock.now
        assert isinstance(fault, VehicleFault)
        due = fleet["_strikes_at_s"][:, number]
        rows = np.flatnonzero(fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE) & ~(due > now))
        rows = rows[placed.area.contains(fleet.x[rows], fleet.y[rows], fleet.heading[rows])]
        if len(new := rows[np.isnan(due[rows])]):
            chosen = self._draw(placed, new, 0) < fault.share
            if fault.vehicles:
                chosen = np.isin(fleet.names(new), fault.vehicles)
            due[new] = np.where(chosen, now + fault.within_s * self._draw(placed, new, 1), np.inf)
        rows = rows[due[rows] <= now]
        if not len(rows):
            return
        due[rows] = np.inf
        if isinstance(fault, EnergyLoss):
            left = fault.range_left_m * (0.2 + 0.8 * self._draw(placed, rows, 2))
            fleet["_empty_m"][rows] = fleet.odometer[rows] + np.minimum(left, self.range_m(rows))
            self._record(rows, "energy", "low")
        elif isinstance(fault, PartFault):
            part = PARTS.index("brakes" if isinstance(fault, BrakeFault) else "steering")
            rows = rows[fleet["_health"][rows, part] == Health.GOOD]
            fleet["_health"][rows, part] = Health.WEAK
            fleet["_health_changes_s"][rows, part] = now - fault.weak_s * np.log(self._draw(placed, rows, 2))
            fleet["_health_next"][rows, part] = Health.FAILED * (self._draw(placed, rows, 3) < fault.fails)
            if isinstance(fault, SteeringFault):
                fleet["_holds_lane_s"][rows] = fault.holds_lane_s * (0.5 + self._draw(placed, rows, 4))
            self._record(rows, PARTS[part], "weak")
        fleet["_faulty"][rows] = True
        self.counts["faults"] += len(rows) * self._clock.measuring

    def _draw(self, placed: PlacedEvent, rows: Rows, counter: int) -> Floats:
        return self._draws.uniform(placed.name, self._fleet.key[rows], counter)

    def _progress(self, rows: Rows) -> None:
        fleet = self._fleet
        for place, part in np.argwhere(fleet["_health_changes_s"][rows] <= self._clock.now).tolist():
            row = rows[place]
            health = fleet["_health"][row, part] = fleet["_health_next"][row, part]
            fleet["_health_changes_s"][row, part] = np.inf
            if health == Health.FAILED and PARTS[part] == "steering":
                drift_m = max(fleet.speed[row] * fleet["_holds_lane_s"][row], _LEAST_DRIFT_M)
                fleet["_runs_off_m"][row] = fleet.odometer[row] + drift_m
            self._record(rows[place : place + 1], PARTS[part], "failed" if health else "recovered")
        empty = rows[(self.range_m(rows) == 0) & ~fleet["_stranded"][rows] & fleet.on_road[rows]]
        if len(empty):
            fleet["_stranded"][empty] = fleet["_faulty"][empty] = True
            self._record(empty, "energy", "stranded")
            self.counts["strandings"] += len(empty) * self._clock.measuring

    def _help(self, rows: Rows) -> None:
        fleet, full_m = self._fleet, self._settings.range_km * 1000
        waiting = (fleet.speed[rows] < _AT_REST) & ((fleet["stop_order"][rows] > 0) | fleet["_stranded"][rows])
        fleet["_standing_s"][rows] = (fleet["_standing_s"][rows] + self._clock.dt) * waiting
        rows = rows[fleet["_standing_s"][rows] > self._settings.help_after_s]
        if not len(rows):
            return
        for part, name in enumerate(PARTS):
            self._record(rows[fleet["_health"][rows, part] != Health.GOOD], name, "helped")
        self._record(rows[(fleet["_empty_m"][rows] < full_m) | fleet["_stranded"][rows]], "energy", "helped")
        fleet["_health"][rows], fleet["_health_changes_s"][rows] = Health.GOOD, np.inf
        fleet["_runs_off_m"][rows], fleet["_empty_m"][rows] = np.inf, fleet.odometer[rows] + full_m
        fleet["_faulty"][rows], fleet["_stranded"][rows], fleet["_standing_s"][rows] = False, False, 0.0
        self.counts["vehicles_helped"] += len(rows) * self._clock.measuring

    def _record(self, rows: Rows, part: str, change: str) -> None:
        if len(rows):
            names = self._fleet.names(rows)
            self._table.add(time_s=self._clock.now, vehicle=names, part=part, change=change, range_m=self.range_m(rows))
