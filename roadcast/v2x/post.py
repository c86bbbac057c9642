"""Frames that Python asks the radio to send in the coming step."""

from collections import deque
from collections.abc import Iterable
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from roadcast.maps.area import Area
from roadcast.v2x.radio.engine import NO_ORDERS, Radio
from roadcast.v2x.radio.forwarding import LONGEST_WAIT
from roadcast.v2x.radio.state import FRAME, MS, SECOND, Array, Category, Content

SINGLE_HOP_HEADER_BYTES, GEOBROADCAST_HEADER_BYTES = 44, 60
SPREAD = 5 * MS
"""Software takes up to this long, so stations that decide in the same step do not send at the same instant."""
_FIELDS = ("sender", "content", "category", "bytes", "ref", "created", "queued", "packet")


class Post:
    def __init__(self, radio: Radio) -> None:
        self._radio = radio
        config = radio.net.config
        self._lifetime = config.hop_limit * (LONGEST_WAIT + config.hop_time) + SECOND
        self.longest_flight = self._lifetime + SECOND
        """After this time nobody will receive a frame any more."""
        self._orders: list[tuple[int, ...]] = []
        self._serials = count()
        self._free: list[int] = []
        self._in_flight: deque[tuple[int, int]] = deque()
        self._outlines: WeakKeyDictionary[Area, tuple[float, ...]] = WeakKeyDictionary()

    def one_hop(self, row: int, content: Content, size_bytes: int, ref: int, at: int, spread: int = SPREAD) -> None:
        self._orders.append((row, content, Category.BEST_EFFORT, size_bytes, ref, at, spread, 0))

    def geobroadcast(
        self, rows: Iterable[int], content: Content, category: Category, size_bytes: int, ref: int, at: int, area: Area
    ) -> None:
        """One packet, which may have several sources."""
        while self._in_flight and self._in_flight[0][0] < at - SECOND:
            self._free.append(self._in_flight.popleft()[1])
        if not self._free:
            self._free.extend(self._radio.add_packets())
        number, net = self._free.pop(), self._radio.net
        self._in_flight.append((at + self._lifetime, number))
        if area not in self._outlines:
            self._outlines[area] = outline(area)
        net.packets[number] = (
            at + self._lifetime,
            at,
            ref,
            size_bytes,
            content,
            category,
            next(self._serials),
            *self._outlines[area],
        )
        net.copies[number].view(np.uint8).fill(0)
        self._orders.extend((row, content, category, size_bytes, ref, at, SPREAD, number) for row in rows)

    def take(self) -> Array:
        if not self._orders:
            return NO_ORDERS
        orders = np.zeros(len(self._orders), FRAME)
        for name, values in zip(_FIELDS, np.array(self._orders, np.int64).T, strict=True):
            orders[name] = values
        self._orders.clear()
        return orders


def outline(area: Area) -> tuple[float, ...]:
    """The smaller of the circle and the rectangle around an area, as GeoNetworking has no polygons.

    Gives the centre's x and y, the half length and half width, the length's cosine and sine, and whether it is round.
    """
    shape = shapely.envelope(area.shape.buffer(1)) if area.shape.area == 0 else area.shape
    a, b, c, *_ = shapely.get_coordinates(shapely.oriented_envelope(shape))
    centre = (a + c) / 2
    radius = np.hypot(*(shapely.get_coordinates(shape) - centre).T).max()
    short, long = sorted((b - a, c - b), key=lambda side: float(np.hypot(*side)))
    length, width = np.hypot(*long), np.hypot(*short)
    if np.pi * radius**2 < length * width:
        return (*centre, radius, radius, 1.0, 0.0, True)
    return (*centre, length / 2, width / 2, *(long / length), False)
