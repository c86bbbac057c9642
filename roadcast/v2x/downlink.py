"""How the server reaches an area: through road-side units, and by cellular where that is on."""

import heapq
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from roadcast.base.arrays import Floats, Rows
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.area import Area
from roadcast.v2x.cellular import Cellular
from roadcast.v2x.post import Post
from roadcast.v2x.radio.state import NEWS, SECOND, Array, Category, Content

UNIT_REACH_M = 300.0
"""Units this near to an area send for it. If there is none, the nearest few do, and relays carry it there."""
NEAREST_UNITS = 3


class Downlink:
    def __init__(self, fleet: Fleet, post: Post, cellular: Cellular | None, backhaul_s: float) -> None:
        self._fleet, self._post, self._cellular = fleet, post, cellular
        self._backhaul = round(backhaul_s * SECOND)
        self.longest_delay = self._backhaul + (round(cellular.longest_delay_s * SECOND) if cellular else 0)
        self._to_units: list[tuple[int, int, Content, int, int, Area]] = []
        self._order = count()
        self._arrivals = np.zeros(0, NEWS)
        self._units: WeakKeyDictionary[Area, tuple[Rows, Floats]] = WeakKeyDictionary()

    def send(self, content: Content, size_bytes: int, ref: int, at: int, area: Area, also: Rows | None = None) -> None:
        """`also` are vehicles to be told by cellular wherever they are."""
        heapq.heappush(self._to_units, (at + self._backhaul, next(self._order), content, size_bytes, ref, area))
        if self._cellular:
            rows = self._cellular.reachable_in(area)
            if also is not None:
                rows = np.union1d(rows, self._cellular.reachable(also))
            arrivals = self._cellular.carry("down", rows, size_bytes, at / SECOND)
            self._expect(rows[arrivals < np.inf], arrivals[arrivals < np.inf] * SECOND, content, ref)

    def launch(self, until: int) -> None:
        while self._to_units and self._to_units[0][0] < until:
            at, _, content, size_bytes, ref, area = heapq.heappop(self._to_units)
            if len(units := self._units_for(area)):
                category = Category.VIDEO if content == Content.DENM else Category.BEST_EFFORT
                self._post.geobroadcast(units.tolist(), content, category, size_bytes, ref, at, area)
                self._expect(units, at, content, ref)

    def _units_for(self, area: Area) -> Rows:
        """The server knows which of its units are working."""
        fleet = self._fleet
        if area not in self._units:
            units = np.flatnonzero(fleet.kind == Kind.ROADSIDE_UNIT.value)
            places = shapely.points(fleet.x[units], fleet.y[units])
            self._units[area] = units, np.asarray(shapely.distance(area.shape, places))
        units, metres = self._units[area]
        working = fleet.connected[units] & fleet.on_road[units]
        units, metres = units[working], metres[working]
        near: Rows = units[metres <= UNIT_REACH_M]
        return near if len(near) else units[np.argsort(metres, kind="stable")[:NEAREST_UNITS]]

    def _expect(self, rows: Rows, times: Floats | int, content: Content, ref: int) -> None:
        news = np.zeros(len(rows), NEWS)
        news["row"], news["time"], news["content"], news["ref"], news["inside"] = rows, times, content, ref, True
        news["serial"] = self._fleet.serial[rows]  # Here the receiver's, as it may leave before the message arrives.
        self._arrivals = np.concatenate([self._arrivals, news])

    def arrived(self, now: int) -> Array:
        """What has reached its station without the radio, as news of no hops."""
        if not len(self._arrivals):
            return self._arrivals
        due = self._arrivals["time"] <= now
        news, self._arrivals = self._arrivals[due], self._arrivals[~due]
        still_there: Array = news[self._fleet.serial[news["row"]] == news["serial"]]
        return still_there
