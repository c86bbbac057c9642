"""What stations have been told by collective perception (CPM)."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadcast.base.arrays import Ints, Rows
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.sensing.perception import Detections
from roadcast.v2x.messages import SharedObjects
from roadcast.v2x.post import Post
from roadcast.v2x.radio.state import MS, SECOND, Array, Content
from roadcast.v2x.settings import LARGEST_MESSAGE_BYTES, CollectivePerceptionSettings

MEMORY_S = 1.5
"""Objects are repeated at least once a second."""
_INDEX_BITS = 32


@dataclass
class _Batch:
    """The messages of one step. Message k holds the objects from `starts[k]` up to `starts[k + 1]`."""

    time: float
    objects: Detections
    starts: Ints
    senders: Ints


@dataclass
class _Receptions:
    time: float
    receivers: Ints
    """Serial numbers, as rows are reused."""
    refs: Ints

    @cached_property
    def by_receiver(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.receivers, kind="stable")
        return self.receivers[order], self.refs[order]


def _ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """All numbers in several ranges, and the range that each is from."""
    owner = np.repeat(np.arange(len(starts)), ends - starts)
    return np.arange(len(owner)) + (ends - np.cumsum(ends - starts))[owner], owner


class ObjectExchange:
    def __init__(self, settings: CollectivePerceptionSettings, clock: Clock, fleet: Fleet, post: Post) -> None:
        self._settings, self._clock, self._fleet, self._post = settings, clock, fleet, post
        self._memory_s = MEMORY_S + clock.dt
        self._batches: dict[int, _Batch] = {}
        self._numbered = 0
        self._receptions: deque[_Receptions] = deque()

    def share(self, objects: Detections) -> None:
        """Each observer broadcasts its objects, in as few messages as hold them."""
        settings, observers = self._settings, objects.observer
        if not len(observers):
            return
        most = min(max((LARGEST_MESSAGE_BYTES - settings.header_bytes) // settings.object_bytes, 1), 255)
        firsts = np.flatnonzero(np.diff(observers, prepend=-1))
        rank = np.arange(len(observers)) - np.repeat(firsts, np.diff(firsts, append=len(observers)))
        starts = np.append(np.flatnonzero(rank % most == 0), len(observers))
        rows, sizes = observers[starts[:-1]], settings.header_bytes + settings.object_bytes * np.diff(starts)
        self._numbered += 1
        self._batches[self._numbered] = _Batch(self._clock.now, objects, starts, self._fleet["pseudonym"][rows])
        first_ref, now, spread = self._numbered << _INDEX_BITS, self._clock.now_ms * MS, SECOND // 10
        for k, (row, size) in enumerate(zip(rows.tolist(), sizes.tolist(), strict=True)):
            self._post.one_hop(row, Content.CPM, size, first_ref + k, now, spread)

    def deliver(self, news: Array) -> None:
        now = self._clock.now
        if len(news):
            self._receptions.append(_Receptions(now, self._fleet.serial[news["row"]], news["ref"].copy()))
        while self._receptions and self._receptions[0].time < now - self._memory_s:
            self._receptions.popleft()
        while self._batches and self._batches[oldest := next(iter(self._batches))].time < now - self._memory_s:
            del self._batches[oldest]

    def known_to(self, rows: Rows) -> SharedObjects:
        serials, none = self._fleet.serial[rows], np.empty(0, np.int64)
        heard = [(none, none)]
        for receptions in self._receptions:
            receivers, refs = receptions.by_receiver
            places, owner = _ranges(receivers.searchsorted(serials), receivers.searchsorted(serials, "right"))
            heard.append((owner, refs[places]))
        owners, refs = map(np.concatenate, zip(*heard, strict=True))
        parts: list[tuple[Array, ...]] = [(none, none, np.empty(0), none.astype(np.uint64), none, *np.empty((4, 0)))]
        for number, batch in self._batches.items():
            mine = refs >> _INDEX_BITS == number
            messages = refs[mine] - (number << _INDEX_BITS)
            places, message = _ranges(batch.starts[messages], batch.starts[messages + 1])
            age_s = np.full(len(places), self._clock.now - batch.time)
            fields = (column[places] for column in batch.objects[1:])
            parts.append((owners[mine][message], batch.senders[messages][message], age_s, *fields))
        owner, sender, age_s, track, *rest = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((age_s, track, sender, owner))
        newest = np.ones(len(order), bool)
        newest[1:] = np.any([column[order[1:]] != column[order[:-1]] for column in (owner, sender, track)], axis=0)
        return SharedObjects(*(column[order[newest]] for column in (rows[owner], sender, age_s, track, *rest)))
