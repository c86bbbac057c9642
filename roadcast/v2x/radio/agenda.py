"""The kernel's list of coming events, a binary heap, and its random draws."""

import numpy as np

from roadcast.base.draws import unit
from roadcast.v2x.radio.compiling import inlined, inner
from roadcast.v2x.radio.lanes import WIDTH, Lanes, load
from roadcast.v2x.radio.state import Array, Event, Net

_KINDS = 16


@inner
def schedule(net: Net, time: int, event: Event, subject: int) -> None:
    heap, place, key = net.agenda, net.run.events, time * _KINDS + event.value
    net.run.events += 1
    while place > 0 and heap[(place - 1) >> 1, 0] > key:
        parent = (place - 1) >> 1
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, subject


@inner
def step_has_events(net: Net) -> bool:
    return bool(net.run.events > 0 and net.agenda[0, 0] < net.run.until * _KINDS + Event.TICK.value)


@inner
def next_event(net: Net) -> tuple[int, int, int]:
    """Take the earliest event: its time, kind and subject."""
    heap = net.agenda
    key, subject = heap[0, 0], heap[0, 1]
    net.run.events -= 1
    last, place = net.run.events, 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += heap[child + 1, 0] < heap[child, 0]
        if heap[child, 0] >= heap[last, 0]:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place = child
    heap[place, 0], heap[place, 1] = heap[last, 0], heap[last, 1]
    return key // _KINDS, key % _KINDS, subject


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
