"""Raises the alarm, and brakes or has the driver brake."""

import numpy as np

from roadcast.agents.intersection.awareness import Awareness
from roadcast.base.arrays import Ints
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service

STANDSTILL = 1e-3
"""A cap of 0 would park the vehicle."""
_AT_FAULT_STAYS = 3
_SLACK_S = 1e-6


class Intervention(Service):
    name = "intersection_intervention"

    def __init__(self, awareness: Awareness) -> None:
        self._awareness, self._settings = awareness, awareness.settings
        self._alarms = 0

    def start(self, sim: Context) -> None:
        fleet = sim.fleet
        fleet.add_column("intersection_alarm", bool, False)
        fleet.add_column("_alarm_until", np.float64, -np.inf)
        fleet.add_column("_brakes_at", np.float64, np.inf)
        self._table = sim.recorder.table(
            "intersection_alarms",
            "Each alarm at a junction.",
            time_s=TIME,
            vehicle=VEHICLE,
            junction=Column(str, "SUMO's id of the junction."),
            at_fault=Column(bool, "Whether the vehicle thinks its own driver likelier to be defying the rules."),
            risk=Column(float, "P(intends to go and is expected to stop), of the most suspect driver."),
            hazard=Column(float, "The chance of a collision that comes of it."),
            ttc_s=Column(float, "The time to collision at constant speed and heading; infinite if there is none."),
            speed=Column(float, "m/s."),
            to_line_m=Column(float, "How far the vehicle believes that it is from the stop line."),
        )

    def step(self, sim: Context) -> None:
        fleet, now, settings, aware = sim.fleet, sim.clock.now, self._settings, self._awareness
        scenes = aware.scenes[aware.active]
        if settings.trigger == "ttc":
            raised = scenes["ttc_s"] < settings.ttc_s
        else:
            raised = (scenes["hazard"] > settings.threshold) & ~(scenes["postpones"] & settings.postpone)
        if raised.any():
            self._raise(sim, aware.active[raised])
        alarm = np.greater(fleet["_alarm_until"], now, out=fleet["intersection_alarm"])
        if settings.action != "none" and alarm.any():
            rows = np.flatnonzero(alarm & (fleet["_brakes_at"] <= now + _SLACK_S))
            until = fleet["_alarm_until"][rows]
            sim.arbiter.limit_speed(rows, STANDSTILL, until, "intersection alarm", braking=settings.braking)

    def metrics(self) -> dict[str, float | None]:
        return {"intersection_alarms": self._alarms}

    def _raise(self, sim: Context, numbers: Ints) -> None:
        fleet, now, aware = sim.fleet, sim.clock.now, self._awareness
        numbers = numbers[np.unique(aware.scenes["row"][numbers], return_index=True)[1]]
        scenes = aware.scenes[numbers]
        rows = scenes["row"]
        new = fleet["_alarm_until"][rows] <= now
        fleet["_brakes_at"][rows[new]] = np.inf
        # One that is already in the other's path does better to drive on.
        helps, brakes_at = scenes["can_help"] | (self._settings.trigger == "ttc"), now + scenes["delay_s"]
        np.minimum.at(fleet["_brakes_at"], rows[helps], brakes_at[helps])
        until = brakes_at + self._settings.hold_s * np.where(scenes["at_fault"], _AT_FAULT_STAYS, 1)
        np.maximum.at(fleet["_alarm_until"], rows, until)
        if new.any():
            self._alarms += int(new.sum()) * sim.clock.measuring
            self._table.add(
                time_s=now,
                vehicle=fleet.names(rows[new]),
                junction=[aware.map.ids[junction] for junction in scenes["junction"][new]],
                **{name: scenes[name][new] for name in ("at_fault", "risk", "hazard", "ttc_s")},
                speed=fleet.speed[rows[new]],
                to_line_m=-aware.tracks["front"][numbers[new], 0],
            )
