"""Messages on their way to the server. The radio decides when a hand-over succeeds; this holds the payloads."""

import heapq
from collections import Counter, deque
from dataclasses import dataclass
from itertools import count

import numpy as np

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.v2x.cellular import Cellular
from roadcast.v2x.messages import Message
from roadcast.v2x.post import Post
from roadcast.v2x.radio.state import MS, SECOND, Array, Content


@dataclass(slots=True)
class _Outbox:
    messages: deque[Message]
    """The last of those numbered so far that no unit has received."""
    numbered: int = 0


class Uplink:
    def __init__(
        self, clock: Clock, fleet: Fleet, post: Post, cellular: Cellular | None, limit: int, backhaul_s: float
    ) -> None:
        self._clock, self._fleet, self._post, self._cellular = clock, fleet, post, cellular
        self._limit, self._backhaul_s = limit, backhaul_s
        self._rows: list[int] = []
        self._posted: list[Message] = []
        self._outboxes: dict[int, _Outbox] = {}
        self._travelling: list[tuple[float, int, Message]] = []
        self._order = count()
        self._counts: Counter[str] = Counter()
        self._delay_s = 0.0

    def send(self, row: int, message: Message) -> None:
        self._rows.append(row)
        self._posted.append(message)

    def launch(self, stations: Array) -> None:
        if self._cellular:
            self._use_cellular(self._cellular, stations)
        if not self._rows:
            return
        now, start, dropped = self._clock.now, self._clock.now_ms * MS, 0
        wired = (self._fleet.kind[self._rows] == Kind.ROADSIDE_UNIT.value).tolist()
        for row, message, is_unit in zip(self._rows, self._posted, wired, strict=True):
            if is_unit:
                self._dispatch(now + self._backhaul_s, message)
                continue
            outbox = self._outboxes.get(serial := self._fleet.serial.item(row))
            if outbox is None:
                outbox = self._outboxes[serial] = _Outbox(deque(maxlen=self._limit))
            dropped += len(outbox.messages) == self._limit
            outbox.messages.append(message)
            self._post.one_hop(row, Content.UPLOAD, message.size_bytes, outbox.numbered, start)
            outbox.numbered += 1
        self._count("sent", len(self._rows))
        self._count("overflowed", dropped)
        self._rows, self._posted = [], []

    def _use_cellular(self, cellular: Cellular, stations: Array) -> None:
        """Vehicles with coverage send what is new, and once a second what they have held."""
        rows: list[int] = []
        messages: list[Message] = []
        if self._clock.every(1.0):
            holding = np.flatnonzero(stations["outbox_head"] < stations["outbox_tail"])
            for row in cellular.reachable(holding).tolist():
                if outbox := self._outboxes.get(self._fleet.serial.item(row)):
                    rows += [row] * len(outbox.messages)
                    messages += outbox.messages
                    outbox.messages.clear()
                    stations["outbox_head"][row] = stations["outbox_tail"][row]
        if self._rows:
            covered = set(cellular.reachable(np.array(self._rows)).tolist())
            posted, self._rows, self._posted = zip(self._rows, self._posted, strict=True), [], []
            for row, message in posted:
                if row in covered:
                    rows.append(row)
                    messages.append(message)
                    self._count("sent", 1)
                else:
                    self.send(row, message)
        if rows:
            sizes = np.array([message.size_bytes for message in messages])
            arrivals = cellular.carry("up", np.array(rows), sizes, self._clock.now).tolist()
            for arrival, message in zip(arrivals, messages, strict=True):
                if arrival < np.inf:
                    self._dispatch(arrival, message)

    def handed_over(self, news: Array) -> None:
        """Units received these frames. A message that is sent again, for want of a receipt, is passed on once."""
        for time, sender, up_to in zip(*(news[name].tolist() for name in ("time", "serial", "ref")), strict=True):
            outbox = self._outboxes.get(sender)
            while outbox and outbox.messages and outbox.numbered - len(outbox.messages) < up_to:
                self._dispatch(time / SECOND + self._backhaul_s, outbox.messages.popleft())

    def deliver(self) -> list[Message]:
        """The messages that reach the server by now."""
        for row in self._fleet.left.tolist():
            if outbox := self._outboxes.pop(self._fleet.serial.item(row), None):
                self._count("stranded", len(outbox.messages))
        inbox, now, travelling, delay_s = [], self._clock.now + 1e-9, self._travelling, 0.0
        while travelling and travelling[0][0] <= now:
            arrival, _, message = heapq.heappop(travelling)
            inbox.append(message)
            delay_s += arrival - message.sent
        if inbox and self._clock.measuring:
            self._counts["delivered"] += len(inbox)
            self._delay_s += delay_s
        return inbox

    def _dispatch(self, arrival: float, message: Message) -> None:
        heapq.heappush(self._travelling, (arrival, next(self._order), message))

    def _count(self, what: str, number: int) -> None:
        if number and self._clock.measuring:
            self._counts[what] += number

    def metrics(self) -> dict[str, float | None]:
        counts = self._counts
        metrics: dict[str, float | None] = {
            f"server_messages_{name}": counts[name] for name in ("sent", "delivered", "overflowed", "stranded")
        }
        return metrics | {"server_delay_mean_s": self._delay_s / counts["delivered"] if counts["delivered"] else None}
