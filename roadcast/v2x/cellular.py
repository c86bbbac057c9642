"""The mobile network between vehicles and the server: coverage, a queue in each direction, latency and loss."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, Rows
from roadcast.base.draws import Draws
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.area import Area
from roadcast.v2x.settings import CellularSettings


class Cellular:
    def __init__(
        self, settings: CellularSettings, clock: Clock, fleet: Fleet, draws: Draws, holes: Sequence[Area]
    ) -> None:
        self._settings, self._clock, self._fleet, self._draws, self._holes = settings, clock, fleet, draws, holes
        self._free_at = {"up": 0.0, "down": 0.0}
        self._messages = 0
        self.longest_delay_s = settings.queue_s + settings.latency_s
        self._counts: Counter[str] = Counter()

    def reachable(self, rows: Rows) -> Rows:
        """Those of the rows that have a modem and coverage."""
        fleet = self._fleet
        working: Bools = fleet.connected[rows] & fleet.on_road[rows] & (fleet.kind[rows] != Kind.ROADSIDE_UNIT)
        rows = rows[working]
        if self._settings.share < 1:
            rows = rows[self._draws.uniform("cellular modem", fleet.key[rows]) < self._settings.share]
        for hole in self._holes:
            rows = rows[~hole.contains(fleet.x[rows], fleet.y[rows])]
        return rows

    def reachable_in(self, area: Area) -> Rows:
        fleet = self._fleet
        rows = self.reachable(np.flatnonzero(fleet.connected))
        inside: Rows = rows[area.contains(fleet.x[rows], fleet.y[rows], fleet.heading[rows])]
        return inside

    def carry(self, direction: str, rows: Rows, size_bytes: Ints | int, at: float) -> Floats:
        """When one message to or from each row arrives; infinite if it is lost or dropped."""
        settings, keys = self._settings, self._fleet.key[rows]
        counters = self._messages + np.arange(len(rows))
        self._messages += len(rows)
        # A random order, so that a full queue does not always drop the same vehicles.
        order = np.argsort(self._draws.uniform("cellular order", keys, counters), kind="stable")
        seconds = np.broadcast_to(size_bytes, len(rows)) * 8e-6 / settings.capacity_mbps
        done = np.empty(len(rows))
        done[order] = max(self._free_at[direction], at) + np.cumsum(seconds[order])
        dropped = done - seconds > at + settings.queue_s + 1e-9
        self._free_at[direction] = done[~dropped].max(initial=self._free_at[direction])
        lost = ~dropped & (self._draws.uniform("cellular loss", keys, counters) < settings.loss)
        if self._clock.measuring:
            self._counts.update(sent=len(rows), lost=int(lost.sum()), dropped=int(dropped.sum()))
        return np.where(lost | dropped, np.inf, done + settings.latency_s)

    def metrics(self) -> dict[str, float | None]:
        return {f"cellular_{name}": self._counts[name] for name in ("sent", "lost", "dropped")}
