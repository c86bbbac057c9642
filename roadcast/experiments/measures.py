"""Measures a run against the truth: exposure, hard braking, levels and trajectories."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from roadcast.base.arrays import Rows
from roadcast.base.settings import Positive, Settings
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.cosim.world import World
from roadcast.v2x.behaviour import Context, Service

_TIMELINE_PERIOD_S = 1.0
_LEVELS = (2, 3, 4)


class RecordSettings(Settings):
    trajectory_period_s: Positive | None = 1.0
    """How often `trajectories` samples every road user; `null` for never. It changes no result."""
    hard_braking: Positive = 5.0
    """Braking harder than this many m/s2 counts as hard. SUMO's cars plan with up to 4.5."""
    conflict_ttc_s: Annotated[float, Field(gt=0, le=10)] = 1.5
    """A time to collision below this is a conflict. Our assumption."""
    emissions: bool = False
    """Have SUMO work out each trip's emissions, which slows it. Sweeps turn this on unless it is given."""


class Measures(Service):
    name = "measures"

    def __init__(self, settings: RecordSettings, world: World, impaired_below: float) -> None:
        self._settings, self._world, self._impaired_below = settings, world, impaired_below
        self._metres = dict.fromkeys(("vehicle", "automated", "impaired_automated"), 0.0)
        self._hard_brakings = 0
        self._last_hard_braking: dict[int, int] = {}

    def start(self, sim: Context) -> None:
        self._trajectories = sim.recorder.table(
            "trajectories",
            "Every road user on the road, sampled every `record.trajectory_period_s`.",
            time_s=TIME,
            vehicle=Column(str, "The id of the vehicle, person or event."),
            kind=Column(int, "0 motor vehicle, 1 bicycle, 2 person, 3 other (trams, and the objects of events)."),
            x=Column(float, "The centre of the body, in map metres."),
            y=Column(float, "The centre of the body, in map metres."),
            heading=Column(float, "Radians, anticlockwise from east."),
            speed=Column(float, "m/s."),
            level=Column(int, "The SAE level at which it drives."),
            sensor_share=Column(float, "The share of their range that sensors truly have left there."),
        )
        self._timeline = sim.recorder.table(
            "timeline",
            "The motor vehicles on the road, once a second.",
            time_s=TIME,
            vehicles=Column(int, "How many there are."),
            mean_speed=Column(float, "m/s."),
            **{f"level{level}": Column(int, f"How many drive at level {level}.") for level in _LEVELS},
            impaired=Column(int, "How many automated ones have impaired sensors, at any level."),
            impaired_automated=Column(int, "How many of those drive at level 3 or 4."),
        )
        self._brakings = sim.recorder.table(
            "hard_brakings",
            "Each time that a motor vehicle began to brake harder than `record.hard_braking`, crashes aside.",
            time_s=TIME,
            vehicle=VEHICLE,
            x=Column(float, "Map metres."),
            y=Column(float, "Map metres."),
            speed=Column(float, "m/s."),
            level=Column(int, "The SAE level at which it drove."),
        )

    def on_leave(self, sim: Context, rows: Rows) -> None:
        for row in rows.tolist():
            self._last_hard_braking.pop(row, None)

    def step(self, sim: Context) -> None:
        fleet, clock = sim.fleet, sim.clock
        rows = np.flatnonzero(fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE))
        speed, level = fleet.speed[rows], fleet.level[rows]
        impaired = (self._world.sensor_share[rows] < self._impaired_below) & fleet.automated[rows]
        automated = level >= 3
        if clock.measuring:
            for name, speeds in zip(self._metres, (speed, speed[automated], speed[automated & impaired]), strict=True):
                self._metres[name] += float(speeds.sum()) * clock.dt
        for row in rows[fleet.acceleration[rows] < -self._settings.hard_braking - 1e-6].tolist():
            self._braked_hard(sim, row)
        if clock.every(_TIMELINE_PERIOD_S):
            self._timeline.add(
                time_s=clock.now,
                vehicles=len(rows),
                mean_speed=speed.mean() if len(rows) else None,
                **{f"level{each}": np.count_nonzero(level == each) for each in _LEVELS},
                impaired=np.count_nonzero(impaired),
                impaired_automated=np.count_nonzero(impaired & automated),
            )
        if self._settings.trajectory_period_s and clock.every(self._settings.trajectory_period_s):
            users = np.flatnonzero(fleet.on_road & (fleet.kind != Kind.ROADSIDE_UNIT))
            self._trajectories.add(
                time_s=clock.now,
                vehicle=fleet.names(users),
                **{name: fleet[name][users] for name in ("kind", "x", "y", "heading", "speed", "level")},
                sensor_share=self._world.sensor_share[users],
            )

    def metrics(self) -> Mapping[str, float | None]:
        kilometres = {f"{name}_km": metres / 1000 for name, metres in self._metres.items()}
        return {**kilometres, "hard_brakings": self._hard_brakings}

    def _braked_hard(self, sim: Context, row: int) -> None:
        fleet, clock = sim.fleet, sim.clock
        last, self._last_hard_braking[row] = self._last_hard_braking.get(row), clock.now_ms
        # Easing off for less than a second does not make two brakings of one.
        if (last is None or clock.now_ms - last > max(1000, clock.step_ms)) and not fleet["wrecked"][row]:
            self._hard_brakings += clock.measuring
            columns = {name: fleet[name][row] for name in ("x", "y", "speed", "level")}
            self._brakings.add(time_s=clock.now, vehicle=fleet.ids[row], **columns)
