"""Hazard warnings (DENM): their repetition at the sender, and who knows which version."""

import heapq
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from roadcast.base.arrays import Rows
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.v2x.downlink import Downlink
from roadcast.v2x.grouping import first_receptions
from roadcast.v2x.messages import Cause, Hazard
from roadcast.v2x.post import Post
from roadcast.v2x.radio.state import MS, SECOND, Array, Category, Content, padded
from roadcast.v2x.settings import WarningSettings
from roadcast.v2x.spread import Spread, SpreadTables

CANCELLING_S = 10.0
"""A cancellation is repeated for this long, unless the warning would have expired before."""
SHORTEST_REPEAT_S = 0.01
_EDITION_BITS = 32
"""A frame's `ref` is an event's line in the tables of knowledge, followed by these bits for the edition."""


@dataclass(eq=False)
class _Event:
    line: int
    sender: int | None
    """A row, or None for the server."""
    serial: int
    spread: Spread
    editions: list[Hazard] = field(default_factory=list)
    """The versions that were sent. Edition n is `editions[n - 1]`."""
    repeat_until: float = 0.0
    matters_until: float = 0.0


class Hazards:
    """Each list pairs a hazard with the rows of stations. A station is not told of its own warnings."""

    def __init__(
        self,
        settings: WarningSettings,
        clock: Clock,
        fleet: Fleet,
        post: Post,
        downlink: Downlink,
        tables: SpreadTables,
    ) -> None:
        self._settings, self._clock, self._fleet = settings, clock, fleet
        self._post, self._downlink, self._tables = post, downlink, tables
        self.listeners = tables.listeners
        self.received: list[tuple[Hazard, Rows]] = []
        """This step's first receptions of each version."""
        self.ended: list[tuple[Hazard, Rows]] = []
        """This step's cancellations and expiries, at the stations that knew the hazard."""
        self._events: dict[tuple[int, int], _Event] = {}
        self._by_line: dict[int, _Event] = {}
        self._free_lines: list[int] = []
        # By line and row: the newest edition heard, and the edition that holds now. 0 is none.
        self._heard: Array = np.zeros((0, 0), np.int32)
        self._holds: Array = np.zeros((0, 0), np.int32)
        self._knowers: dict[int, list[tuple[Hazard, Rows]]] = {}
        self._order = count()
        self._repeats: list[tuple[int, int, _Event, int]] = []
        self._expiries: list[tuple[float, int, _Event, int]] = []
        self._linger_s = (post.longest_flight + downlink.longest_delay) / SECOND + clock.dt

    def active(self) -> list[tuple[Hazard, Rows]]:
        """Every hazard that some station knows and that still holds. Each station is listed with its own version."""
        return [pair for pairs in self._knowers.values() for pair in pairs]

    def known_to(self, row: int) -> list[Hazard]:
        if row >= self._holds.shape[1]:
            return []
        editions = ((line, self._holds.item(line, row)) for line in self._knowers)
        return [self._by_line[line].editions[edition - 1] for line, edition in editions if edition]

    def latest(self, hazard: Hazard) -> Hazard:
        """The last version that the hazard's sender has published."""
        event = self._events.get(hazard.event)
        return event.editions[-1] if event else hazard

    def by_ref(self, ref: int) -> Hazard:
        line, edition = divmod(ref, 1 << _EDITION_BITS)
        return self._by_line[line].editions[edition - 1]

    def publish(self, sender: int | None, hazard: Hazard) -> None:
        now = self._clock.now
        if hazard.relevance.shape.is_empty:
            raise ValueError("a warning's relevance area is empty")
        if hazard.repeat_s is not None and not hazard.repeat_s >= SHORTEST_REPEAT_S:
            raise ValueError(f"repeat_s must be at least {SHORTEST_REPEAT_S}, not {hazard.repeat_s}")
        if hazard.cancelled and hazard.event not in self._events:
            return
        event = self._events.get(hazard.event) or self._open(sender, hazard)
        if event.serial != (-1 if sender is None else self._fleet.serial[sender]):
            raise ValueError("only the station that raised a warning can change it")
        if event.editions and hazard.version <= event.editions[-1].version:
            if hazard == event.editions[-1]:
                return
            raise ValueError(f"an update needs a version above {event.editions[-1].version}, not {hazard.version}")
        event.editions.append(hazard)
        event.repeat_until = min(event.matters_until, now + CANCELLING_S) if hazard.cancelled else hazard.expires
        event.matters_until = max(event.matters_until, now, now if hazard.cancelled else hazard.expires)
        edition = len(event.editions)
        heapq.heappush(self._repeats, (self._clock.now_ms * MS, next(self._order), event, edition))
        if not hazard.cancelled:
            heapq.heappush(self._expiries, (hazard.expires, next(self._order), event, edition))
        heapq.heappush(self._expiries, (event.matters_until + self._linger_s, next(self._order), event, -edition))

    def _open(self, sender: int | None, hazard: Hazard) -> _Event:
        if not self._free_lines:
            lines = len(self._heard)
            self._free_lines.extend(range(2 * lines, lines - 1, -1))
            self._heard, self._holds = padded(self._heard, 2 * lines + 1), padded(self._holds, 2 * lines + 1)
        serial = -1 if sender is None else self._fleet.serial.item(sender)
        event = _Event(self._free_lines.pop(), sender, serial, self._tables.open(hazard, sender))
        self._events[hazard.event] = self._by_line[event.line] = event
        return event

    def launch(self, until: int) -> None:
        """Order the repetitions that fall in the coming step."""
        size = self._settings.size_bytes
        while self._repeats and self._repeats[0][0] < until:
            at, _, event, edition = heapq.heappop(self._repeats)
            if edition < len(event.editions):
                continue
            hazard, ref = event.editions[-1], event.line << _EDITION_BITS | edition
            if event.sender is None:
                told = np.flatnonzero((self._holds[event.line] > 0) & (self._holds[event.line] < edition))
                self._downlink.send(Content.DENM, size, ref, at, hazard.relevance, also=told)
            elif self._fleet.serial[event.sender] == event.serial:
                category = Category.VOICE if hazard.cause == Cause.HARD_BRAKING else Category.VIDEO
                self._post.geobroadcast([event.sender], Content.DENM, category, size, ref, at, hazard.relevance)
            else:
                continue
            again_s = at / SECOND + (hazard.repeat_s or self._settings.repeat_s)
            if again_s < event.repeat_until:
                heapq.heappush(self._repeats, (round(again_s * SECOND), next(self._order), event, edition))

    def deliver(self, news: Array) -> None:
        self.received, self.ended = [], []
        if not self._events:
            return
        fleet = self._fleet
        if fleet.capacity > self._heard.shape[1]:
            self._heard, self._holds = padded(self._heard, 0, fleet.capacity), padded(self._holds, 0, fleet.capacity)
        changed: set[int] = set()
        if len(fleet.left):
            changed.update(self._holds[:, fleet.left].any(axis=1).nonzero()[0].tolist())
            self._heard[:, fleet.left] = self._holds[:, fleet.left] = 0
        if len(news):
            refs, rows = news["ref"], news["row"]
            lines, editions = refs >> _EDITION_BITS, refs & ((1 << _EDITION_BITS) - 1)
            new = (self._heard[lines, rows] < editions) & (news["inside"] | (self._holds[lines, rows] > 0))
            for ref, receptions in first_receptions(news.compress(new)):
                line, edition = divmod(ref, 1 << _EDITION_BITS)
                self._learn(self._by_line[line], edition, receptions)
                changed.add(line)
        self._expire(changed)
        for line in sorted(changed):
            self._list_knowers(line)

    def _learn(self, event: _Event, edition: int, news: Array) -> None:
        """A station takes a warning in if it is in the relevance area, or knows an earlier version."""
        fleet, hazard, rows = self._fleet, event.editions[edition - 1], news["row"].astype(np.int64)
        heard, holds = self._heard[event.line], self._holds[event.line]
        knew = holds[rows] > 0
        if hazard.cancelled or hazard.expires <= self._clock.now:
            heard[rows], holds[rows] = edition, 0
            if knew.any():
                self.ended.append((hazard, rows[knew]))
            return
        wanted = hazard.relevance.contains(fleet.x[rows], fleet.y[rows])
        if hazard.relevance.heading is not None:
            wanted &= hazard.relevance.faces(fleet.heading[rows]) | (fleet.kind[rows] == Kind.ROADSIDE_UNIT)
        wanted |= knew
        if wanted.any():
            event.spread.add(news.compress(wanted & (heard[rows] == 0)))
            rows = rows[wanted]
            heard[rows] = holds[rows] = edition
            self.received.append((hazard, rows))

    def _expire(self, changed: set[int]) -> None:
        """A negative edition stands for the time when no frame of the event can be on its way any more."""
        while self._expiries and self._expiries[0][0] <= self._clock.now:
            _, _, event, edition = heapq.heappop(self._expiries)
            if edition > 0 and len(rows := np.flatnonzero(self._holds[event.line] == edition)):
                self._holds[event.line, rows] = 0
                self.ended.append((event.editions[edition - 1], rows))
                changed.add(event.line)
            elif -edition == len(event.editions):
                self._heard[event.line] = 0
                del self._events[event.editions[0].event], self._by_line[event.line]
                self._free_lines.append(event.line)
                event.spread.close()

    def _list_knowers(self, line: int) -> None:
        rows = self._holds[line].nonzero()[0]
        if not len(rows):
            self._knowers.pop(line, None)
            return
        editions, hazards = self._holds[line, rows], self._by_line[line].editions
        self._knowers[line] = [(hazards[e - 1], rows[editions == e]) for e in sorted(set(editions.tolist()))]

    def close(self) -> None:
        for event in self._events.values():
            event.spread.close()
