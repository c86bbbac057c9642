"""Runs encounters, records what truly happened, and scores alarms against that."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from roadcast.base.arrays import Floats, Ints, Rows, kernel
from roadcast.experiments.runner import run
from roadcast.experiments.studies._encounters.generator import WAVE_S, Roads, scenario_of
from roadcast.maps.junctions import Records, locate
from roadcast.v2x.behaviour import Context, Service

DT, STEPS = 0.1, round(WAVE_S / 0.1)
YIELDER, OTHER = 0, 1
CAR_M = 5.0
BRAKING, BRAKE_DELAY_S, DRIVER_DELAY_S = 7.0, 0.3, 1.3
"""An alarm is in time if braking like this, so much later, ends short of the other's path."""
CLOSE_CALL_S, NEAR_MISS_S, FORCED_BRAKING = 1.0, 2.0, 3.0


class Watch(Service):
    """Keeps the true motion and some of the fleet's columns, as arrays by encounter, role and step."""

    def __init__(self, roads: Roads, encounters: pd.DataFrame, columns: Sequence[str]) -> None:
        self._roads, self._encounters, self._columns = roads, encounters, ("speed", "acceleration", *columns)
        self._first_tick = np.rint(encounters["start_s"].to_numpy() / DT).astype(np.int64)
        self._courses = encounters[["course", "other_course"]].to_numpy()
        self.seen: dict[str, Floats] = {"front_m": np.full((len(encounters), 2, STEPS), np.nan)}

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("encounter", np.int64, -1)
        sim.fleet.add_column("role", np.int64, -1)
        for name in self._columns:
            self.seen[name] = np.full((*self.seen["front_m"].shape, *sim.fleet[name].shape[1:]), np.nan, np.float32)

    def on_enter(self, sim: Context, rows: Rows) -> None:
        roles, numbers = zip(*(name.split(".") for name in sim.fleet.names(rows)), strict=True)
        sim.fleet["encounter"][rows] = self._encounters.index.get_indexer(pd.Index(list(map(int, numbers))))
        sim.fleet["role"][rows] = [role == "other" for role in roles]

    def step(self, sim: Context) -> None:
        fleet, junctions = sim.fleet, self._roads.map
        rows = np.flatnonzero(fleet.on_road)
        rows = rows[sim.clock.tick - self._first_tick[fleet["encounter"][rows]] < STEPS]
        if len(rows):
            encounter, role = fleet["encounter"][rows], fleet["role"][rows]
            at = encounter, role, sim.clock.tick - self._first_tick[encounter]
            x = fleet.x[rows] + np.cos(fleet.heading[rows]) * CAR_M / 2
            y = fleet.y[rows] + np.sin(fleet.heading[rows]) * CAR_M / 2
            self.seen["front_m"][at] = _places(
                junctions.points, junctions.courses, self._courses[encounter, role], x, y
            )
            for name in self._columns:
                self.seen[name][at] = fleet[name][rows]


@kernel
def _places(points: Records, courses: Records, numbers: Ints, x: Floats, y: Floats) -> Floats:
    places = np.empty(len(x))
    for i in range(len(x)):
        places[i] = locate(points, courses[numbers[i]], x[i], y[i])[0]
    return places


def first_step(happens: Any) -> Ints:
    """Along the last axis; `STEPS` where it never does."""
    steps: Ints = np.where(happens.any(axis=-1), happens.argmax(axis=-1), STEPS)
    return steps


class Outcomes:
    """One run of some encounters.

    - Dangerous: the two collided in SUMO.
    - A close call: a violator missed by under a second, or made the other brake hard. Neither safe nor dangerous.
    - Safe: all others. Those in which the two were at the conflict within two seconds are also near misses.
    """

    def __init__(
        self,
        roads: Roads,
        encounters: pd.DataFrame,
        seed: int,
        settings: Mapping[str, Any],
        columns: Sequence[str] = (),
        services: Sequence[Service] = (),
    ) -> None:
        watch = Watch(roads, encounters, columns)
        result = run(scenario_of(roads, encounters, seed, settings), services=[watch, *services])
        self.encounters, self.seen, self.metrics = encounters, watch.seen, result.metrics
        crashes = result.table("collisions")
        times = crashes["time_s"].groupby([int(name.split(".")[1]) for name in crashes["collider"]]).min()
        crash_s = times.reindex(encounters.index) - encounters["start_s"]
        self.crash_step = np.rint(crash_s.fillna(WAVE_S).to_numpy(float) / DT).astype(np.int64)
        self.dangerous = self.crash_step < STEPS

        courses = encounters[["course", "other_course"]].to_numpy()
        self.conflicts = roads.map.conflicts[roads.map.courses["conflicts"][courses] + courses[:, ::-1]]
        self.lengths_m = roads.map.courses["length_m"][courses]
        front, enter_m = self.seen["front_m"], self.conflicts["enter_m"]
        leave_m = np.where(self.conflicts["merges"], enter_m + 3, self.conflicts["leave_m"])
        enters, leaves = first_step(front >= enter_m[..., None]), first_step(front - CAR_M >= leave_m[..., None])
        self.encroachment_s = (enters.max(axis=1) - leaves.min(axis=1)) * DT
        forced = (self.seen["acceleration"] < -FORCED_BRAKING) & (front > 0) & self.conflicts["merges"][..., None]
        close = (self.encroachment_s < CLOSE_CALL_S) | forced.any(axis=(1, 2))
        self.close_call = ~self.dangerous & (encounters["violation"] != "").to_numpy() & close
        self.safe = ~self.dangerous & ~self.close_call
        self.near_miss = self.safe & (self.encroachment_s < NEAR_MISS_S)

    def alarm_steps(self, raised: Any) -> Ints:
        """For each encounter and role, the first step before any collision in which `raised` holds."""
        return first_step(raised & (np.arange(STEPS) < self.crash_step[:, None, None]))

    def alarmed(self, raised: Any) -> Any:
        return (self.alarm_steps(raised) < STEPS).any(axis=1)

    def in_time(self, raised: Any, delay_s: float = BRAKE_DELAY_S) -> Any:
        """For each encounter and role: whether that vehicle could still stop short after its own alarm."""
        brakes = self.alarm_steps(raised) + round(delay_s / DT)
        at = np.minimum(brakes, STEPS - 1)[..., None]
        front, speed = (np.take_along_axis(self.seen[name], at, axis=2)[..., 0] for name in ("front_m", "speed"))
        return (brakes < self.crash_step[:, None]) & (front + speed**2 / (2 * BRAKING) < self.conflicts["enter_m"])

    def avoided_in(self, treated: "Outcomes") -> Any:
        """For each dangerous encounter. SUMO dawdles anew in each run, so a miss without an alarm earns nothing."""
        saved = ~treated.dangerous & treated.alarmed(treated.seen["intersection_alarm"] > 0)
        return pd.Series(saved, treated.encounters.index)[self.encounters.index[self.dangerous]].to_numpy()


def share(name: str, hits: Any) -> dict[str, Any]:
    """A share, and Wilson's 95% interval for it as `<name>_interval`."""
    if not len(hits):
        return {name: None, f"{name}_interval": None}
    interval = binomtest(int(np.sum(hits)), len(hits)).proportion_ci(method="wilson")
    return {name: float(np.mean(hits)), f"{name}_interval": np.round(interval, 4).tolist()}


def shares_table(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """The metrics that have an interval."""
    rows = [
        (name, value, *metrics[f"{name}_interval"])
        for name, value in metrics.items()
        if metrics.get(f"{name}_interval") is not None
    ]
    return pd.DataFrame(rows, columns=["metric", "value", "95% from", "to"])
