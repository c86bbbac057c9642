"""The arbiter: behaviours state wishes that expire, and the most cautious wish of each kind wins."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadcast.cosim.clock import Clock, to_ms
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.recorder import TIME, VEHICLE, Column, Recorder
from roadcast.maps.area import Area

GENTLE_BRAKING = 2.0  # m/s2


class Stop(IntEnum):
    NONE = 0
    PULL_OVER = 1
    EMERGENCY = 2


class Command(StrEnum):
    SPEED = "speed"
    LEVEL = "level"
    HEADWAY = "headway"
    STOP = "stop"
    AVOID = "avoid"


class Wish(NamedTuple):
    value: float
    until_ms: int
    reason: str
    priority: int
    braking: float
    area: Area | None


type _Terms = tuple[str, int, float, Area | None]


# The column that holds each command's winning value, its value without a wish, and the sign that makes cautious low.
_OUTPUTS = {
    Command.SPEED: ("speed_cap", np.inf, 1),
    Command.LEVEL: ("level_cap", 5, 1),
    Command.HEADWAY: ("least_headway", 0.0, -1),
    Command.STOP: ("stop_order", Stop.NONE.value, -1),
}


class Arbiter:
    """Wishes take one row or many, and one value or one per row. `until` is a time on the run's clock, in seconds.

    A wish stands until it expires or is withdrawn: a later, milder one does not lift it. Winners appear in the fleet's
    columns `speed_cap`, `level_cap`, `least_headway` and `stop_order` when the step's wishes are resolved.
    """

    def __init__(self, clock: Clock, fleet: Fleet, recorder: Recorder) -> None:
        self._clock, self._fleet = clock, fleet
        for column, neutral, _ in _OUTPUTS.values():
            fleet.add_column(column, type(neutral), neutral)
        self.ignored = 0
        """Wishes for rows whose vehicles had left."""
        self._wishes: dict[int, dict[Command, list[Wish]]] = defaultdict(dict)
        self._winners: dict[tuple[int, Command], Wish] = {}
        self._changed: set[tuple[int, Command]] = set()
        self._expiries: list[tuple[int, int, Command]] = []
        self._next_expiry: dict[tuple[int, Command], int] = {}
        self._table = recorder.table(
            "commands",
            "Each change of the wish that commands a vehicle.",
            time_s=TIME,
            vehicle=VEHICLE,
            command=Column(str, "`speed`, `level`, `headway`, `stop` or `avoid`."),
            value=Column(float, "m/s, SAE level, seconds, or 1 to pull over and 2 for an emergency stop."),
            reason=Column(str, "The winning wish's reason, or `released` when no wish is left."),
        )

    def limit_speed(
        self,
        rows: ArrayLike,
        speed: ArrayLike,
        until: ArrayLike,
        reason: str,
        priority: int = 0,
        braking: float = GENTLE_BRAKING,
    ) -> None:
        """Drive no faster than `speed` in m/s, slowing down to it at `braking` m/s2."""
        if not braking > 0:
            raise ValueError(f"braking must be above 0, not {braking}")
        self._wish(Command.SPEED, rows, speed, until, (reason, priority, braking, None))

    def limit_level(self, rows: ArrayLike, level: ArrayLike, until: ArrayLike, reason: str, priority: int = 0) -> None:
        """Drive at no higher SAE level. Where the driver is needed for that, a take-over follows."""
        self._wish(Command.LEVEL, rows, level, until, (reason, priority, GENTLE_BRAKING, None))

    def keep_headway(
        self, rows: ArrayLike, seconds: ArrayLike, until: ArrayLike, reason: str, priority: int = 0
    ) -> None:
        """Open the time gap to the vehicle ahead to at least this."""
        self._wish(Command.HEADWAY, rows, seconds, until, (reason, priority, GENTLE_BRAKING, None))

    def stop(self, rows: ArrayLike, how: Stop, until: ArrayLike, reason: str, priority: int = 0) -> None:
        """Leave the road at the next place where that is possible, or brake as hard as the vehicle can."""
        self._wish(Command.STOP, rows, how, until, (reason, priority, GENTLE_BRAKING, None))

    def avoid(self, rows: ArrayLike, area: Area, until: ArrayLike, reason: str, priority: int = 0) -> None:
        """Take a route around the area, if there is one."""
        self._wish(Command.AVOID, rows, 0, until, (reason, priority, GENTLE_BRAKING, area))

    def withdraw(self, rows: ArrayLike, reason: str) -> None:
        """Take back every wish that was given with this reason."""
        for row in np.atleast_1d(rows).tolist():
            for command, wishes in self._wishes.get(row, {}).items():
                if any(wish.reason == reason for wish in wishes):
                    wishes[:] = [wish for wish in wishes if wish.reason != reason]
                    self._changed.add((row, command))

    def winner(self, row: int, command: Command) -> Wish | None:
        return self._winners.get((row, command))

    def areas_to_avoid(self, row: int) -> list[Area]:
        wishes = self._wishes.get(row, {}).get(Command.AVOID, [])
        return list(dict.fromkeys(wish.area for wish in wishes if wish.area is not None))

    def forget_leavers(self) -> None:
        for row in self._fleet.left.tolist():
            for command in self._wishes.pop(row, {}):
                self._winners.pop((row, command), None)
                self._next_expiry.pop((row, command), None)
                self._changed.discard((row, command))

    def resolve(self) -> list[tuple[int, Command]]:
        """Pick the winners. Returns the rows and commands whose wishes changed."""
        now = self._clock.now_ms
        changed = sorted(self._changed.union(self._expired(now)))
        self._changed.clear()
        for row, command in changed:
            wishes = self._wishes[row][command]
            wishes[:] = [wish for wish in wishes if wish.until_ms > now]
            self._crown(row, command, wishes)
            if wishes:
                expiry = min(wish.until_ms for wish in wishes)
                if expiry < self._next_expiry.get((row, command), math.inf):
                    self._next_expiry[row, command] = expiry
                    heapq.heappush(self._expiries, (expiry, row, command))
        return changed

    def _expired(self, now_ms: int) -> Iterator[tuple[int, Command]]:
        while self._expiries and self._expiries[0][0] <= now_ms:
            expiry, row, command = heapq.heappop(self._expiries)
            if self._next_expiry.get((row, command)) == expiry:
                del self._next_expiry[row, command]
                yield row, command

    def _crown(self, row: int, command: Command, wishes: list[Wish]) -> None:
        column, neutral, sign = _OUTPUTS.get(command, ("", 0, 1))
        old = self._winners.pop((row, command), None)
        new = min(wishes, key=lambda wish: (sign * wish.value, -wish.priority, wish.reason), default=None)
        if new:
            self._winners[row, command] = new
        if column:
            self._fleet[column][row] = new.value if new else neutral
        if (old and (old.value, old.reason)) != (new and (new.value, new.reason)):
            self._table.add(
                time_s=self._clock.now,
                vehicle=self._fleet.ids[row],
                command=command.value,
                value=new.value if new and column else None,
                reason=new.reason if new else "released",
            )

    def _wish(self, command: Command, rows: ArrayLike, values: ArrayLike, until: ArrayLike, terms: _Terms) -> None:
        if isinstance(rows, int) and isinstance(values, int | float) and isinstance(until, int | float):
            self._add(command, rows, values, until, terms)
        else:
            for row, value, until_s in np.broadcast(rows, values, until):
                self._add(command, int(row), value, until_s, terms)

    def _add(self, command: Command, row: int, value: float, until_s: float, terms: _Terms) -> None:
        if not value >= 0 or not math.isfinite(until_s):
            raise ValueError(f"a {command} wish needs a value of 0 or more and a finite end, not {value}, {until_s}")
        if not self._fleet.alive.item(row):
            self.ignored += 1
            return
        new, wishes = Wish(float(value), to_ms(until_s), *terms), self._wishes[row].setdefault(command, [])
        if command != Command.AVOID and len(wishes) == 1 and wishes[0].value == value and wishes[0][2:] == new[2:]:
            wishes[0] = new if new.until_ms > wishes[0].until_ms else wishes[0]  # Only renewed, so the winner stays.
            return
        sign = _OUTPUTS[command][2] if command in _OUTPUTS else 1
        # A wish that is repeated every step must not pile up.
        if not any(_covers(old, new, sign) for old in wishes):
            wishes[:] = [*(old for old in wishes if not _covers(new, old, sign)), new]
            self._changed.add((row, command))


def _covers(one: Wish, other: Wish, sign: int) -> bool:
    """Whether `one` asks for at least as much as `other`, for at least as long and on the same grounds."""
    return one[2:] == other[2:] and sign * one.value <= sign * other.value and one.until_ms >= other.until_ms
