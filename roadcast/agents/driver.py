"""The driver of an automated vehicle: attention, take-overs and the minimum-risk manoeuvre."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from roadcast.agents.lookout import UNTIL_WITHDRAWN
from roadcast.base.arrays import Rows
from roadcast.base.settings import NonNegative, Positive, Settings
from roadcast.cosim.arbiter import Command
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service

Attention = Annotated[float, Field(gt=0, le=1)]
MINIMUM_RISK = "minimum-risk manoeuvre"
_RECOVERING = "regaining awareness"
_SLACK_S = 1e-6  # times are sums of floats


class Task(Settings):
    """Something that a driver does while the vehicle drives."""

    share_at_3: NonNegative
    """How common it is at level 3, relative to the other tasks."""
    share_at_4: NonNegative
    """How common it is at level 4."""
    attention: Attention
    """The awareness of the traffic that it leaves, with which the driver starts after taking over."""
    response_factor: Positive = 1.0
    """Multiplies the time to take over."""


class DriverSettings(Settings):
    """The driver. Defaults that name no source are our assumptions."""

    response_median_s: Positive = 2.401
    """Take-over times are lognormal. exp(0.876), fitted to a summary of Zhang et al. 2019 (mean 2.72 s, SD 1.45 s)."""
    response_sigma: NonNegative = 0.5
    """The standard deviation of their logarithm, from the same fit."""
    lead_time_s: NonNegative = 10.0
    """The least time that a driver gets before the minimum-risk manoeuvre starts."""
    minimum_risk_braking: Positive = 1.5
    """In m/s2, as in SUMO's ToC device."""
    reaction_s: Positive = 1.0
    """The reaction time of a fully aware driver. It is divided by the present attention."""
    supervising_attention: Attention = 0.8
    """The attention of a driver who watches the road at level 1 or 2."""
    recovery_per_s: Positive = 0.1
    """How fast attention returns after a take-over, as in SUMO's ToC device."""
    recovery_headway_s: NonNegative = 2.0
    """The time gap that a driver keeps until then."""
    setting_off_s: NonNegative = 2.0
    """For so long after a vehicle enters, its driver is still at the wheel, and a lower level needs no take-over."""
    task_duration_s: Positive = 120.0
    """How long a driver keeps at one task."""
    tasks: dict[str, Task] = Field(
        default={
            "looking out": Task(share_at_3=0.2, share_at_4=0.1, attention=0.7, response_factor=0.8),
            "talking": Task(share_at_3=0.3, share_at_4=0.25, attention=0.6, response_factor=0.9),
            "using a device": Task(share_at_3=0.5, share_at_4=0.62, attention=0.45, response_factor=1.165),
            "sleeping": Task(share_at_3=0.0, share_at_4=0.03, attention=0.25, response_factor=3.0),
        }
    )
    """By name. At level 3 the built-in factors have a geometric mean of 1, which keeps the fitted median."""

    @model_validator(mode="after")
    def _each_level_has_a_task(self) -> Self:
        if not (any(t.share_at_3 for t in self.tasks.values()) and any(t.share_at_4 for t in self.tasks.values())):
            raise ValueError("levels 3 and 4 each need a task with a share above 0")
        return self


class Drivers(Service):
    """Moves `level` towards the lower of `top_level` and `level_cap`. Going below 3 waits for the driver."""

    name = "driver"

    def __init__(self, settings: DriverSettings) -> None:
        self.settings = settings
        tasks = list(settings.tasks.values())
        shares = np.cumsum([[task.share_at_3 for task in tasks], [task.share_at_4 for task in tasks]], axis=1)
        self._task_edges = shares / shares[:, -1:]
        self._task_attention = np.array([task.attention for task in tasks])
        self._task_factor = np.array([task.response_factor for task in tasks])
        self._task_names = np.array(list(settings.tasks), object)
        self._waiting: Rows = np.empty(0, np.int64)
        self._recovered_by = -1.0
        self._requests = self._manoeuvres = self._responses = 0
        self._responding_s = 0.0

    def start(self, sim: Context) -> None:
        fleet = sim.fleet
        fleet.add_column("attention", np.float64, 1.0)
        fleet.add_column("reaction_s", np.float64, self.settings.reaction_s)
        # The task's place in the settings; -1 while the driver drives or supervises.
        fleet.add_column("task", np.int64, -1)
        fleet.add_column("minimum_risk", bool, False)
        # Whoever lowers the level may grant time beyond the lead time here.
        fleet.add_column("takeover_due_s", np.float64, np.inf)
        fleet.add_column("takeover_requested_s", np.float64, np.nan)
        for name in ("_response_s", "_minimum_risk_s", "_entered_s"):
            fleet.add_column(name, np.float64, np.nan)
        fleet.add_column("_takeovers", np.int64, 0)
        fleet.add_column("_request", object, None)
        self._table = sim.recorder.table(
            "takeovers",
            "Each request to a driver to take over. A row is written when the request ends.",
            time_s=TIME,
            vehicle=VEHICLE,
            reason=Column(str, "The reason of the wish that lowered the level."),
            from_level=Column(int, "The level at the request."),
            to_level=Column(int, "The level asked for."),
            x=Column(float, "Map metres, at the request."),
            y=Column(float, "Map metres, at the request."),
            speed=Column(float, "m/s, at the request."),
            task=Column(str, "What the driver was doing."),
            response_s=Column(float, "The time that the driver needed, or would have needed."),
            minimum_risk_s=Column(float, "When the minimum-risk manoeuvre began; missing if there was none."),
            end_s=Column(float, "When the request ended."),
            outcome=Column(
                str, "`taken over`, `withdrawn`, `left` (the trip ended first) or `unfinished` (the run did)."
            ),
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        sim.fleet["_entered_s"][rows] = sim.clock.now
        rows = rows[sim.fleet.level[rows] >= 3]
        if len(rows):
            self._occupy(sim, rows)

    def on_leave(self, sim: Context, rows: Rows) -> None:
        if len(self._waiting):
            self._end(sim, self._waiting[~sim.fleet.alive[self._waiting]], "left")

    def step(self, sim: Context) -> None:
        fleet = sim.fleet
        if sim.clock.now <= self._recovered_by:
            self._recover(sim)
        moving = (np.minimum(fleet.top_level, fleet["level_cap"]) != fleet.level).nonzero()[0]
        if len(moving):
            self._move(sim, moving[fleet.alive[moving] & np.isnan(fleet["takeover_requested_s"][moving])])
        if len(self._waiting):
            self._wait(sim)
        if sim.clock.every(self.settings.task_duration_s / 24):
            self._occupy(sim, np.flatnonzero((fleet.level >= 3) & np.isnan(fleet["takeover_requested_s"])))

    def finish(self, sim: Context) -> None:
        self._end(sim, self._waiting, "unfinished")

    def metrics(self) -> Mapping[str, float | None]:
        return {
            "takeover_requests": self._requests,
            "takeover_mean_response_s": self._responding_s / self._responses if self._responses else None,
            "minimum_risk_manoeuvres": self._manoeuvres,
        }

    def _move(self, sim: Context, rows: Rows) -> None:
        if not len(rows):
            return
        fleet = sim.fleet
        target = np.minimum(fleet.top_level[rows], fleet["level_cap"][rows])
        handing_over = (fleet.level[rows] >= 3) & (target < 3)
        at_wheel = sim.clock.now - fleet["_entered_s"][rows] < self.settings.setting_off_s
        fleet["attention"][rows[handing_over & at_wheel]] = 1.0
        asked = handing_over & ~at_wheel
        self._set_level(sim, rows[~asked])
        if asked.any():
            self._request(sim, rows[asked])

    def _set_level(self, sim: Context, rows: Rows) -> None:
        fleet = sim.fleet
        fleet.level[rows] = np.minimum(fleet.top_level[rows], fleet["level_cap"][rows])
        self._occupy(sim, rows[fleet.level[rows] >= 3])
        driving = rows[fleet.level[rows] < 3]
        if len(driving):
            fleet.attentive[driving], fleet["task"][driving] = True, -1
            self._recover(sim, elapsed_s=0.0)
            self._recovered_by = sim.clock.now + 1 / self.settings.recovery_per_s + sim.clock.dt

    def _occupy(self, sim: Context, rows: Rows) -> None:
        """Give drivers their tasks. Each changes task at times of their own."""
        fleet, keys = sim.fleet, sim.fleet.key[rows]
        spell = sim.clock.now / self.settings.task_duration_s + sim.draws.uniform("task phase", keys)
        draw = sim.draws.uniform("task", keys, spell.astype(np.uint64))
        task = (draw[:, None] > self._task_edges[np.minimum(fleet.level[rows], 4) - 3]).sum(axis=1)
        fleet.attentive[rows], fleet["task"][rows], fleet["attention"][rows] = False, task, self._task_attention[task]
        fleet["reaction_s"][rows] = self.settings.reaction_s / self._task_attention[task]

    def _recover(self, sim: Context, elapsed_s: float | None = None) -> None:
        fleet = sim.fleet
        rows = np.flatnonzero(fleet.automated & fleet.attentive)
        gained = self.settings.recovery_per_s * (sim.clock.dt if elapsed_s is None else elapsed_s)
        most = np.where(fleet.level[rows] > 0, self.settings.supervising_attention, 1.0)
        attention = fleet["attention"][rows] = np.minimum(fleet["attention"][rows] + gained, most)
        fleet["reaction_s"][rows] = self.settings.reaction_s / attention

    def _request(self, sim: Context, rows: Rows) -> None:
        fleet, settings = sim.fleet, self.settings
        noise = sim.draws.normal("take-over", fleet.key[rows], fleet["_takeovers"][rows])
        median = settings.response_median_s * self._task_factor[fleet["task"][rows]]
        fleet["_response_s"][rows] = median * np.exp(settings.response_sigma * noise)
        fleet["takeover_requested_s"][rows] = sim.clock.now
        fleet["_takeovers"][rows] += 1
        for row in rows.tolist():
            wish = sim.arbiter.winner(row, Command.LEVEL)
            fleet["_request"][row] = {
                "reason": wish.reason if wish else "top level",
                "from_level": int(fleet.level[row]),
                "to_level": int(min(fleet.top_level[row], fleet["level_cap"][row])),
                "task": self._task_names[fleet["task"][row]],
                **{name: float(fleet[name][row]) for name in ("x", "y", "speed")},
            }
        self._waiting = np.union1d(self._waiting, rows)
        self._requests += len(rows) * sim.clock.measuring

    def _wait(self, sim: Context) -> None:
        fleet, settings, rows, now = sim.fleet, self.settings, self._waiting, sim.clock.now
        waited = now - fleet["takeover_requested_s"][rows] + _SLACK_S
        withdrawn = np.minimum(fleet.top_level[rows], fleet["level_cap"][rows]) >= 3
        ready = ~withdrawn & (waited >= fleet["_response_s"][rows])
        due = fleet["takeover_due_s"][rows]
        overdue = (waited >= settings.lead_time_s) & ((now >= due) | (due == np.inf))
        late = rows[overdue & ~(withdrawn | ready | fleet["minimum_risk"][rows])]
        if len(late):
            fleet["minimum_risk"][late], fleet["_minimum_risk_s"][late] = True, now
            sim.arbiter.limit_speed(late, 0, UNTIL_WITHDRAWN, MINIMUM_RISK, braking=settings.minimum_risk_braking)
            self._manoeuvres += len(late) * sim.clock.measuring
        if ready.any():
            done = rows[ready]
            if sim.clock.measuring:
                self._responses += len(done)
                self._responding_s += float(fleet["_response_s"][done].sum())
            recovery_s = (settings.supervising_attention - fleet["attention"][done]) / settings.recovery_per_s
            sim.arbiter.keep_headway(done, settings.recovery_headway_s, now + recovery_s, _RECOVERING)
            self._end(sim, done, "taken over")
            self._set_level(sim, done)
        self._end(sim, rows[withdrawn], "withdrawn")

    def _end(self, sim: Context, rows: Rows, outcome: str) -> None:
        if not len(rows):
            return
        fleet = sim.fleet
        for row in rows.tolist():
            self._table.add(
                time_s=float(fleet["takeover_requested_s"][row]),
                vehicle=fleet.ids[row],
                response_s=float(fleet["_response_s"][row]),
                minimum_risk_s=float(fleet["_minimum_risk_s"][row]) if fleet["minimum_risk"][row] else None,
                end_s=sim.clock.now,
                outcome=outcome,
                **fleet["_request"][row],
            )
        sim.arbiter.withdraw(rows[fleet["minimum_risk"][rows]], MINIMUM_RISK)
        fleet["minimum_risk"][rows], fleet["takeover_requested_s"][rows] = False, np.nan
        self._waiting = np.setdiff1d(self._waiting, rows, assume_unique=True)
