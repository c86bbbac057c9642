"""When a vehicle changes its pseudonym, and how long it then keeps silent."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from roadcast.base.arrays import Bools, Floats, Keys, Rows
from roadcast.base.draws import Draws
from roadcast.base.settings import NonNegative, Positive, Settings
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import TIME, VEHICLE, Column
from roadcast.v2x.behaviour import Context, Service

SCHEDULE = np.dtype([("due_s", "f8"), ("silent_until_s", "f8"), ("changes", "i8")])


class PseudonymSettings(Settings):
    """The three strategies of Lefèvre et al. Defaults that name no source are our assumptions."""

    strategy: Literal["fixed", "baseline", "adaptive"] = "fixed"
    """One pseudonym for the trip; a change every period; or a change that waits until it is safe."""
    period_s: float = Field(default=120.0, ge=1)
    """From one change to the next. The paper's."""
    first_change_s: tuple[NonNegative, NonNegative] | None = None
    """The range of times after entering in which the first change falls due. By default, the first period."""
    silence_s: tuple[NonNegative, NonNegative] = (0.0, 13.0)
    """The range from which each silence is drawn. A silent vehicle sends nothing, and still receives."""
    guard_s: Positive = 3.0
    """For `adaptive`: so long before a junction at which it matters, no change is made and a silence ends."""

    @model_validator(mode="after")
    def _ranges_are_in_order(self) -> Self:
        for name in ("first_change_s", "silence_s"):
            if (span := getattr(self, name)) and span[0] > span[1]:
                raise ValueError(f"{name} runs from the shortest to the longest time, not from {span[0]} to {span[1]}")
        if self.silence_s[1] >= self.period_s:
            raise ValueError("silence_s must be shorter than period_s, or vehicles would never send")
        return self


def first_change_s(settings: PseudonymSettings, draws: Draws, keys: Keys) -> Floats:
    earliest, latest = settings.first_change_s or (0.0, settings.period_s)
    return earliest + (latest - earliest) * draws.uniform("first pseudonym change", keys)


def advance(
    settings: PseudonymSettings,
    draws: Draws,
    now: float,
    schedule: np.ndarray,
    keys: Keys,
    driving: Bools,
    exposed: Bools,
) -> tuple[Rows, Bools]:
    """Step the vehicles' `SCHEDULE` records. Returns those that change now, and which are silent."""
    due = driving & (schedule["due_s"] <= now)
    if settings.strategy == "adaptive":
        due &= ~exposed
        # A silence that is cut short hides little, so the vehicle tries again once it is safe.
        cut_short = exposed & (schedule["silent_until_s"] > now)
        schedule["silent_until_s"][cut_short], schedule["due_s"][cut_short] = 0.0, now
    rows = np.flatnonzero(due)
    if len(rows):
        shortest, longest = settings.silence_s
        lengths = shortest + (longest - shortest) * draws.uniform("silence", keys[rows], schedule["changes"][rows])
        schedule["due_s"][rows], schedule["silent_until_s"][rows] = now + settings.period_s, now + lengths
        schedule["changes"][rows] += 1
    return rows, schedule["silent_until_s"] > now + 1e-6


class Pseudonyms(Service):
    name = "pseudonyms"

    def __init__(self, settings: PseudonymSettings) -> None:
        self.settings = settings
        self.successor: dict[int, int] = {}
        """The pseudonym that followed each. This is the truth, for scoring only."""
        self._used: set[int] = set()
        self._changes = self._silent_steps = self._steps = 0

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("_pseudonym_schedule", SCHEDULE, np.array((np.inf, 0.0, 0), SCHEDULE))
        self._table = sim.recorder.table(
            "pseudonym_changes",
            "Each change of pseudonym.",
            time_s=TIME,
            vehicle=VEHICLE,
            old=Column(int, "The pseudonym until then."),
            new=Column(int, "The pseudonym from then on."),
            silence_s=Column(float, "The silence that was drawn. The adaptive strategy may end it sooner."),
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        fleet = sim.fleet
        rows = rows[fleet.connected[rows] & (fleet.kind[rows] == Kind.MOTOR_VEHICLE)]
        first_s = first_change_s(self.settings, sim.draws, fleet.key[rows])
        fleet["_pseudonym_schedule"]["due_s"][rows] = sim.clock.now + first_s

    def step(self, sim: Context) -> None:
        fleet, now, schedule = sim.fleet, sim.clock.now, sim.fleet["_pseudonym_schedule"]
        exposed = fleet["intersection_exposed"] if "intersection_exposed" in fleet else np.zeros_like(fleet.on_road)
        rows, fleet["silent"][:] = advance(self.settings, sim.draws, now, schedule, fleet.key, fleet.on_road, exposed)
        if sim.clock.measuring:
            self._changes += len(rows)
            self._silent_steps += int((fleet["silent"] & fleet.on_road).sum())
            self._steps += int(((schedule["due_s"] < np.inf) & fleet.on_road).sum())
        if len(rows):
            old = fleet["pseudonym"][rows]
            fleet["pseudonym"][rows] = new = [self._unused(sim, row) for row in rows.tolist()]
            if sim.clock.measuring:
                self.successor.update(zip(old.tolist(), new, strict=True))
            silence_s = schedule["silent_until_s"][rows] - now
            self._table.add(time_s=now, vehicle=fleet.names(rows), old=old, new=new, silence_s=silence_s)

    def metrics(self) -> dict[str, float | None]:
        return {
            "pseudonym_changes": self._changes,
            "silent_share": self._silent_steps / self._steps if self._steps else None,
        }

    def _unused(self, sim: Context, row: int) -> int:
        """From the upper half of the range, as the first names of stations are from the lower."""
        counter = int(sim.fleet["_pseudonym_schedule"]["changes"][row]) << 16
        while (name := int(2**31 * (1 + sim.draws.uniform("pseudonym", sim.fleet.key[row], counter)[0]))) in self._used:
            counter += 1
        self._used.add(name)
        return name
