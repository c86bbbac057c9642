"""Rear-end conflicts: spells in which a motor vehicle would soon hit the one ahead if neither changed its speed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import VEHICLE, Column
from roadcast.maps.grid import PointGrid, grid_of, in_cone
from roadcast.v2x.behaviour import Context, Service

_PERIOD_S = 0.2
_OVER_AFTER_S = 1.0
_MOST_TURN = np.radians(30.0)


@kernel
def closing_in(
    grid: PointGrid, x: Floats, y: Floats, heading: Floats, speed: Floats, length: Floats, width: Floats, limit_s: float
) -> tuple[Ints, Floats]:
    """For each of the grid's bodies, the one ahead that it would hit first, or -1, and when."""
    leader, ttc_s = np.full(len(x), -1), np.full(len(x), limit_s)
    found, longest = np.empty(len(grid.members) + 1, np.int64), length[grid.members].max()
    for i in grid.members:
        if speed[i] <= 0:
            continue
        for k in range(
            in_cone(grid, x[i], y[i], 1.0, 0.0, speed[i] * limit_s + (length[i] + longest) / 2, -1.0, found)
        ):
            j = found[k]
            dx, dy = x[j] - x[i], y[j] - y[i]
            gap = np.sqrt(dx * dx + dy * dy) - (length[i] + length[j]) / 2
            if not ((gap > 0) & (gap < ttc_s[i] * (speed[i] - speed[j]))):
                continue
            # On a bend, the chord between two vehicles in one lane runs half-way between their headings.
            turn = (heading[j] - heading[i] + np.pi) % (2 * np.pi) - np.pi
            east, north = np.cos(heading[i] + turn / 2), np.sin(heading[i] + turn / 2)
            in_line = dx * east + dy * north > 0 and abs(dy * east - dx * north) < (width[i] + width[j]) / 2
            if in_line and abs(turn) < _MOST_TURN:
                leader[i], ttc_s[i] = j, gap / (speed[i] - speed[j])
    return leader, ttc_s


class Conflicts(Service):
    name = "conflicts"

    def __init__(self, limit_s: float) -> None:
        self._limit_s, self._count = limit_s, 0
        self._open: dict[tuple[int, int], dict[str, Any]] = {}

    def start(self, sim: Context) -> None:
        self._table = sim.recorder.table(
            "conflicts",
            "Each spell in which a motor vehicle's time to collision with one ahead was below `record.conflict_ttc_s`.",
            start_s=Column(float, "When it was first seen, from the map's begin time."),
            end_s=Column(float, "When it was last seen."),
            vehicle=VEHICLE,
            leader=Column(str, "The id of the one ahead."),
            ttc_s=Column(float, "The least time to collision: the gap divided by the difference in speed."),
            x=Column(float, "Where the vehicle was at the start, in map metres."),
            y=Column(float, "Where the vehicle was at the start, in map metres."),
            level=Column(int, "The SAE level at which it drove at the start."),
        )

    def step(self, sim: Context) -> None:
        if not sim.clock.every(_PERIOD_S):
            return
        fleet, now = sim.fleet, sim.clock.now
        bodies = fleet.on_road & (fleet.kind != Kind.PERSON) & (fleet.kind != Kind.ROADSIDE_UNIT)
        if bodies.any():
            body = (fleet.x, fleet.y, fleet.heading, fleet.speed, fleet.length, fleet.width)
            leader, ttc_s = closing_in(grid_of(fleet.x, fleet.y, bodies), *body, self._limit_s)
            for row in np.flatnonzero(leader >= 0).tolist():
                if fleet.kind[row] == Kind.MOTOR_VEHICLE and not fleet["wrecked"][row]:
                    self._note(sim, row, int(leader[row]), float(ttc_s[row]))
        for pair in [pair for pair, spell in self._open.items() if now - spell["end_s"] > _OVER_AFTER_S]:
            self._table.add(**self._open.pop(pair))

    def finish(self, sim: Context) -> None:
        for spell in self._open.values():
            self._table.add(**spell)

    def metrics(self) -> Mapping[str, float | None]:
        return {"ttc_conflicts": self._count}

    def _note(self, sim: Context, row: int, leader: int, ttc_s: float) -> None:
        fleet, now = sim.fleet, sim.clock.now
        pair = (int(fleet.serial[row]), int(fleet.serial[leader]))
        if pair not in self._open:
            self._count += sim.clock.measuring
            state = {name: fleet[name].item(row) for name in ("x", "y", "level")}
            self._open[pair] = state | {"start_s": now, "vehicle": fleet.ids[row], "leader": fleet.ids[leader]}
        spell = self._open[pair]
        spell |= {"end_s": now, "ttc_s": min(ttc_s, spell.get("ttc_s", ttc_s))}
