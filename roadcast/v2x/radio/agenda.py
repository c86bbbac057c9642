"""The kernel's list of coming events, and its random draws.

The list is two heaps, with four children to a node. Most events are due at once, and need not pass all the timers.
"""

import numpy as np

from roadcast.base.compiling import inlined, inner
from roadcast.base.draws import unit
from roadcast.v2x.radio.lanes import WIDTH, Lanes, load
from roadcast.v2x.radio.state import Array, Event, Net

_KINDS = 16
_SOON, _LATER = 0, 1
_FIRST_TIMER, _LAST_TIMER = Event.BEACON.value, Event.UPLOAD.value


@inner
def schedule(net: Net, time: int, event: Event, subject: int) -> None:
    which = _LATER if _FIRST_TIMER <= event.value <= _LAST_TIMER else _SOON
    heap, place, key = net.agenda[which], net.heap_sizes[which], time * _KINDS + event.value
    net.heap_sizes[which] += 1
    while place > 0 and heap[(place - 1) >> 2, 0] > key:
        parent = (place - 1) >> 2
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, subject


@inlined
def event_count(net: Net) -> int:
    return int(net.heap_sizes[_SOON] + net.heap_sizes[_LATER])


@inlined
def _next_heap(net: Net) -> int:
    """The next `TICK` is always among the events that are due soon."""
    return _LATER if net.heap_sizes[_LATER] and net.agenda[_LATER, 0, 0] < net.agenda[_SOON, 0, 0] else _SOON


@inner
def step_has_events(net: Net) -> bool:
    return bool(net.agenda[_next_heap(net), 0, 0] < net.run.until * _KINDS + Event.TICK.value)


@inner
def next_event(net: Net) -> tuple[int, int, int]:
    """Take the earliest event: its time, kind and subject."""
    which = _next_heap(net)
    heap = net.agenda[which]
    key, subject = heap[0, 0], heap[0, 1]
    net.heap_sizes[which] -= 1
    last, place = net.heap_sizes[which], 0
    while 4 * place + 1 < last:
        first = 4 * place + 1
        # Places past the end stand in as the last entry, which is the one that is sinking.
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        first += (second - first) * (heap[second, 0] < heap[first, 0])
        third += (fourth - third) * (heap[fourth, 0] < heap[third, 0])
        child = first + (third - first) * (heap[third, 0] < heap[first, 0])
        if heap[child, 0] >= heap[last, 0]:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place = child
    heap[place, 0], heap[place, 1] = heap[last, 0], heap[last, 1]
    return key // _KINDS, key % _KINDS, subject


@inlined
def next_to_beacon(net: Net) -> int:
    """The row whose beacon is the next timer, or -1."""
    due = net.heap_sizes[_LATER] > 0 and net.agenda[_LATER, 0, 0] % _KINDS == Event.BEACON.value
    return int(net.agenda[_LATER, 0, 1]) if due else -1


@inner
def draw(net: Net, row: int) -> float:
    """The station's next uniform draw."""
    station = net.stations[row]
    station.draws += 1
    return unit(net.config.stream, net.poses[row].key, station.draws)


@inlined
def draw_lanes(net: Net, pool: Array) -> Lanes:
    """Adjacent draws from a random place in a shuffled pool."""
    net.run.noise = net.run.noise * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return load(pool, (np.int64(net.run.noise >> np.uint64(32)) * (len(pool) - WIDTH)) >> 32)
