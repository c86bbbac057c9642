"""Learning gearboxes in a share of the fleet's cars."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from roadcast.agents.gearbox import training
from roadcast.agents.gearbox.batch import STATE, advance
from roadcast.agents.gearbox.bench import PERIOD_S
from roadcast.agents.gearbox.drivers import STYLES
from roadcast.agents.gearbox.engine import Engine, EngineSettings, Stored
from roadcast.agents.gearbox.powertrain import SAMPLE_S, Car
from roadcast.agents.gearbox.signals import Signal
from roadcast.agents.gearbox.trees import SHAPE
from roadcast.base.arrays import Rows
from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Settings, Share
from roadcast.cosim.clock import to_ms
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.radio.state import padded

TABLE = "gearbox_drivers"

_LONGEST_CAR_M = 6.0
_SAMPLE_MS, _PERIOD = to_ms(SAMPLE_S), round(PERIOD_S / SAMPLE_S)
_LEAST_ACCELERATION = 0.1  # m/s2; SUMO needs some
_GRADES_PER_TIP_PER_MINUTE = 0.5  # our assumption


class GearboxSettings(Settings):
    """Personalised gear shifting."""

    share: Share = 0.0
    """The share of cars (motor vehicles of up to 6 m) that have the simulated powertrain."""
    learning: bool = True
    """Whether the gearbox learns its driver. It needs the `learn` extra."""
    styles: Annotated[tuple[Literal["content", "economical", "sporty", "mixed"], ...], Field(min_length=1)] = (
        "content",
        "economical",
        "sporty",
        "mixed",
    )
    """Each driver draws one of these. Name one twice to double its share."""
    drivers_confirm: Share = 0.9
    """The share of drivers who agree when the gearbox asks to take over. Our assumption."""
    engine: EngineSettings = EngineSettings()
    """When it asks."""
    memory: InputPath | None = None
    """An earlier run's folder, whose drivers go on by vehicle id. By default that of `decisions.autonomy.memory`."""


class Gearboxes(Service):
    """SUMO moves the car; the gear that results limits its next acceleration, and sets its fuel use."""

    name = "gearbox"

    def __init__(self, settings: GearboxSettings, profiles: Path | None = None) -> None:
        self._settings, self._car = settings, Car()
        if settings.learning:
            training.xgboost()
        if profiles and not profiles.is_dir():
            profiles = profiles.parent
        file = (settings.memory or profiles or Path()) / f"{TABLE}.parquet"
        self._known = _read_drivers(file) if settings.memory or (profiles and file.exists()) else {}
        self._states, self._trees = np.zeros(0, STATE), np.zeros((0, *SHAPE), np.float32)
        self._free: list[int] = []
        self._drivers: dict[int, tuple[str, Engine]] = {}
        self._totals = dict.fromkeys(("tips", "own_shifts", "undone", "fuel_l", "km"), 0.0)

    def start(self, sim: Context) -> None:
        fleet = sim.fleet
        self._logs = np.zeros((0, _PERIOD + sim.clock.step_ms // _SAMPLE_MS + 1, len(Signal)), np.float32)
        fleet.add_column("gear", np.int64, 0)
        fleet.add_column("engine_rpm", np.float64, 0.0)
        fleet.add_column("pleasure_lost", np.float64, 0.0)
        fleet.add_column("_gearbox", np.int64, -1)
        fleet.add_column("_learnt_until", np.int64, 0)
        self._table = sim.recorder.table(
            TABLE,
            "Each car with the simulated powertrain, and what its gearbox has learnt of its driver.",
            vehicle=VEHICLE,
            style=Column(str, "The driver's style."),
            km=Column(float, "Distance driven."),
            fuel_l=Column(float, "Litres of petrol."),
            tips=Column(int, "How often the driver tipped up or down."),
            own_shifts=Column(int, "Shifts that the learnt model made."),
            undone=Column(int, "How many of those the driver undid."),
            taken_over=Column(bool, "Whether the learnt model shifts."),
            learnt=Column(str, "The model and its measurements, as JSON; empty for a driver who never tipped."),
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        fleet, settings = sim.fleet, self._settings
        rows = rows[(fleet.kind[rows] == Kind.MOTOR_VEHICLE) & (fleet.length[rows] <= _LONGEST_CAR_M)]
        for row in rows[sim.draws.uniform("gearbox", fleet.key[rows]) < settings.share].tolist():
            taste, agreeable = sim.draws.uniform("gear driver", [fleet.key[row]] * 2, [0, 1]).tolist()
            style, stored = self._known.get(fleet.ids[row], (settings.styles[int(taste * len(settings.styles))], None))
            engine = Engine(settings.engine, confirm=(agreeable < settings.drivers_confirm).__bool__)
            if stored:
                engine.restore(stored)
            slot = fleet["_gearbox"][row] = self._free_slot()
            self._drivers[slot] = style, engine
            state = self._states[slot]
            state["style"], state["speed"] = STYLES[style], fleet.speed[row]
            state["stream"] = sim.draws.stream("tips") ^ fleet.key[row]
            self._deploy(slot)

    def step(self, sim: Context) -> None:
        fleet, clock = sim.fleet, sim.clock
        rows = np.flatnonzero((fleet["_gearbox"] >= 0) & fleet.on_road)
        # The samples that fall within SUMO's last step, which need not be a multiple of them.
        moments = np.arange((clock.now_ms - clock.step_ms) // _SAMPLE_MS, clock.now_ms // _SAMPLE_MS + 1) * _SAMPLE_MS
        if not len(rows) or len(moments) < 2:
            return
        speeds = fleet.speed[rows, None] + np.outer(fleet.acceleration[rows], (moments - clock.now_ms) / 1000)
        slots, states = fleet["_gearbox"][rows], self._states
        before = {name: states[name][slots].sum() for name in self._totals if name != "km"}
        advance(self._car, states, self._trees, self._logs, slots, speeds.clip(min=0), np.zeros(len(moments)), True)
        if clock.measuring:
            for name, total in before.items():
                self._totals[name] += float(states[name][slots].sum() - total)
            self._totals["km"] += float(fleet.speed[rows].sum()) * clock.dt / 1000
        fleet["gear"][rows], fleet["engine_rpm"][rows] = states["gear"][slots], states["rpm"][slots]
        # Rounded, so that SUMO hears of it only now and then.
        fleet.most_acceleration[rows] = states["most_acceleration"][slots].round(1).clip(min=_LEAST_ACCELERATION)
        minutes = np.maximum(states["samples"][slots] * SAMPLE_S / 60, 1.0)
        fleet["pleasure_lost"][rows] = _GRADES_PER_TIP_PER_MINUTE * states["tips"][slots] / minutes
        for row in rows[states["samples"][slots] - fleet["_learnt_until"][rows] >= _PERIOD].tolist():
            self._learn(sim, row)

    def on_leave(self, sim: Context, rows: Rows) -> None:
        fleet = sim.fleet
        for row in rows[fleet["_gearbox"][rows] >= 0].tolist():
            self._learn(sim, row)
            slot = int(fleet["_gearbox"][row])
            (style, engine), state = self._drivers.pop(slot), self._states[slot]
            self._table.add(
                vehicle=fleet.ids[row],
                style=style,
                km=fleet.odometer[row] / 1000,
                **{name: state[name] for name in ("fuel_l", "tips", "own_shifts", "undone")},
                taken_over=engine.taken_over,
                learnt=None if engine.trees is None else engine.save().model_dump_json(),
            )
            fleet["_gearbox"][row], self._states[slot] = -1, np.zeros((), STATE)
            self._free.append(slot)

    def finish(self, sim: Context) -> None:
        self.on_leave(sim, np.arange(sim.fleet.capacity))

    def metrics(self) -> Mapping[str, float | None]:
        totals = self._totals
        per_100_km = 100 * totals["fuel_l"] / totals["km"] if totals["km"] else None
        counts = {f"gearbox_{name}": int(totals[name]) for name in ("tips", "own_shifts", "undone")}
        return {**counts, "gearbox_km": totals["km"], "gearbox_fuel_l_per_100_km": per_100_km}

    def _learn(self, sim: Context, row: int) -> None:
        slot = sim.fleet["_gearbox"][row]
        samples = np.arange(sim.fleet["_learnt_until"][row], self._states["samples"][slot])
        sim.fleet["_learnt_until"][row] += len(samples)
        if self._settings.learning:
            self._drivers[slot][1].learn(self._logs[slot, samples % self._logs.shape[1]])
            self._deploy(slot)

    def _deploy(self, slot: int) -> None:
        trees = self._drivers[slot][1].deployed
        self._states["personalised"][slot], self._trees[slot] = trees is not None, 0 if trees is None else trees

    def _free_slot(self) -> int:
        if not self._free:
            self._free = list(range(len(self._states), len(self._states) + max(len(self._states) // 2, 16)))
            arrays = self._states, self._trees, self._logs
            self._states, self._trees, self._logs = (padded(array, self._free[-1] + 1) for array in arrays)
        return self._free.pop()


def _read_drivers(file: Path) -> dict[str, tuple[str, Stored | None]]:
    try:
        table = pd.read_parquet(file, columns=["vehicle", "style", "learnt"]).fillna("")
        drivers = {
            name: (style, Stored.model_validate_json(text) if text else None) for name, style, text in table.to_numpy()
        }
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the gearboxes' memory from {file}: {str(error).splitlines()[0]}") from None
    if unknown := {style for style, _ in drivers.values()} - STYLES.keys():
        raise InputError(f"{file} names the unknown style {min(unknown)!r}")
    return drivers
