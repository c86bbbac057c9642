"""IEEE 802.11p: carrier sense on the summed power, back-off, locking on to a preamble, and errors by SINR."""

import math
from typing import NamedTuple

import numpy as np

from roadcast.base.compiling import by_reference, entry, inlined, inner
from roadcast.v2x.radio import beaconing, congestion, medium, network, queues
from roadcast.v2x.radio.agenda import draw, next_event, schedule, step_has_events
from roadcast.v2x.radio.lanes import (
    WIDTH,
    Lanes,
    accumulate,
    first_lane,
    floor,
    greater,
    lesser,
    load,
    magnitude,
    smallest,
    store,
    where,
)
from roadcast.v2x.radio.model import Model
from roadcast.v2x.radio.state import Array, Category, Event, Fate, Net, Record
from roadcast.v2x.radio.tables import ErrorTable, error_table, linear
from roadcast.v2x.settings import RadioSettings

SLOT, SIFS, PREAMBLE, SYMBOL, EXTRA_AFTER_ERROR = 13, 32, 40, 8, 120
DETECTION_TIME, DETECTION_SINR = 4, linear(4)
MAC_BYTES = 38
_AIFS = SIFS + SLOT * np.array([2, 3, 6, 9])
_WINDOW = np.array([3, 7, 15, 15])
_SENDING = -1
_STRESS_EXPONENT = 8
"""Errors follow the mean of (interference / signal) to this power, which is how error tables rise near their knee."""
_FAR_TOLERANCE = 0.1
"""A block takes note at once when its far interference changes by this share of the carrier-sense level."""


class Wifi(NamedTuple):
    """The arrays are by slot, with times counted from the start of the step."""

    errors: ErrorTable
    carrier_sense: float
    data_rate_mbps: float
    total: Array
    """The sum of the near frames."""
    locked: Array
    """One more than the number of the frame being received; 0 for none, and `_SENDING` while sending."""
    locked_at: Array
    signal: Array
    stress: Array
    idle_since: Array
    """Infinite while the channel is busy."""
    not_before: Array
    slots_left: Array
    aifs: Array
    waiting: Array


def air_time(size_bytes: int, data_rate_mbps: float) -> int:
    return PREAMBLE + SYMBOL * math.ceil((22 + 8 * (size_bytes + MAC_BYTES)) / (data_rate_mbps * SYMBOL))


_air_time = inner(air_time)


def model(settings: RadioSettings) -> Model:
    wifi = settings.wifi
    table = f"ns-3 {wifi.data_rate_mbps:g}" if wifi.error_table == "ns-3" else wifi.error_table
    state = Wifi(
        error_table(table, _STRESS_EXPONENT),
        linear(wifi.carrier_sense_dbm - settings.noise_dbm),
        float(wifi.data_rate_mbps),
        np.zeros(0),
        *np.zeros((9, 0), np.float32),
    )
    return Model(
        play,
        state,
        detect_dbm=wifi.detect_dbm,
        matters_dbm=min(wifi.detect_dbm, wifi.carrier_sense_dbm),
        congestion_control=wifi.congestion_control,
        short_frames=air_time(settings.beacons.size_bytes, wifi.data_rate_mbps) <= 500,
    )


@entry
def play(whole_net: Net, whole_wifi: Wifi) -> bool:
    net, wifi = by_reference(whole_net), by_reference(whole_wifi)
    if not net.run.begun:
        network.begin_step(net)
        _begin_step(net, wifi)
    while step_has_events(net):
        if not network.has_room(net):
            return False
        now, event, subject = next_event(net)
        if event == Event.FRAME_ARRIVAL.value:
            _arrive(net, wifi, subject, now)
        elif event == Event.FRAME_END.value:
            _end(net, wifi, subject, now)
        elif event == Event.ACCESS.value:
            _access(net, wifi, subject, now)
        elif event == Event.QUEUED.value:
            _contend(net, wifi, subject, now)
        else:
            if event == Event.TICK.value:
                _settle_all(net, wifi, now)
            network.on_event(net, event, subject, now)
    _end_step(net, wifi)
    return True


@inner
def _begin_step(net: Net, wifi: Wifi) -> None:
    for slot in range(len(net.row)):
        if net.changed[slot]:
            net.changed[slot] = False
            wifi.locked[slot] = wifi.waiting[slot] = wifi.slots_left[slot] = 0
            wifi.aifs[slot] = _AIFS[Category.BEST_EFFORT.value]
    for block in range(len(net.blocks)):
        net.blocks[block].settled = net.run.start
        _refresh(net, wifi, block, net.run.start)


@inner
def _end_step(net: Net, wifi: Wifi) -> None:
    _settle_all(net, wifi, net.run.until)
    congestion.collect_busy_time(net)
    for times in (wifi.locked_at, wifi.idle_since, wifi.not_before):
        for at in range(0, len(times), WIDTH):
            store(times, at, greater(load(times, at) - (net.run.until - net.run.start), -1e5))


@inner
def _settle_all(net: Net, wifi: Wifi, now: int) -> None:
    for block in range(len(net.blocks)):
        _settle(net, wifi, block, now)


@inlined
def _stress(ratio: Lanes) -> Lanes:
    ratio = lesser(greater(ratio, 1e-4), 1e3)
    ratio = ratio * ratio
    ratio = ratio * ratio
    return ratio * ratio


@inlined
def _settle(net: Net, wifi: Wifi, block: int, now: int) -> None:
    """Account for the time since a block last changed. Comes before every change."""
    at, elapsed = block * WIDTH, now - net.blocks[block].settled
    net.blocks[block].settled = now
    store(net.busy_us, at, load(net.busy_us, at) + where(load(wifi.idle_since, at) == np.inf, elapsed, 0))
    signal = load(wifi.signal, at)
    others = load(wifi.total, at) - signal + (net.far_applied[block] + 1)
    store(wifi.stress, at, load(wifi.stress, at) + _stress(others / signal) * elapsed)


@inlined
def _sense(net: Net, wifi: Wifi, block: int, now: int) -> None:
    """Freeze and resume a block's back-offs, and plan its next access. Comes after every change."""
    at, time = block * WIDTH, now - net.run.start
    net.far_applied[block] = net.far[block]
    idle = (load(wifi.locked, at) == 0) & (load(wifi.total, at) < wifi.carrier_sense - net.far_applied[block])
    idle_since, slots_left, aifs = load(wifi.idle_since, at), load(wifi.slots_left, at), load(wifi.aifs, at)
    counted = greater(floor((time + 0.5 - idle_since - aifs) * (1 / SLOT)) + 1, 0)
    slots_left = where(idle, slots_left, greater(slots_left - counted, 0))
    idle_since = where(idle, where(idle_since == np.inf, greater(load(wifi.not_before, at), time), idle_since), np.inf)
    store(wifi.slots_left, at, slots_left)
    store(wifi.idle_since, at, idle_since)
    ready = idle & (load(wifi.waiting, at) > 0)
    if ready:
        due = net.run.start + int(smallest(where(ready, greater(idle_since + aifs + slots_left * SLOT, time), np.inf)))
        if not 0 < net.blocks[block].access_due <= due:
            net.blocks[block].access_due = due
            schedule(net, due, Event.ACCESS, block)


@inner
def _refresh(net: Net, wifi: Wifi, block: int, now: int) -> None:
    _settle(net, wifi, block, now)
    _sense(net, wifi, block, now)


@inner
def _contend(net: Net, wifi: Wifi, row: int, now: int) -> None:
    """A station's queue has changed. It contends with the parameters of its most urgent frame."""
    station = net.stations[row]
    slot = station.slot
    if not station.on or wifi.locked[slot] == _SENDING:
        return
    place = queues.most_urgent(net, row, now)
    if place < 0:
        if station.queued and station.gate_due != station.gate:
            station.gate_due = station.gate
            schedule(net, station.gate, Event.QUEUED, row)
        return
    category, busy = net.queues[row, place].category, wifi.idle_since[slot] == np.inf
    wifi.aifs[slot] = _AIFS[category]
    if wifi.slots_left[slot] > _WINDOW[category] or (busy and not wifi.waiting[slot] and not wifi.slots_left[slot]):
        wifi.slots_left[slot] = int(draw(net, row) * (_WINDOW[category] + 1))
    if not busy:
        passed = np.ceil((now - net.run.start - wifi.idle_since[slot] - wifi.aifs[slot]) / SLOT)
        wifi.slots_left[slot] = max(wifi.slots_left[slot], passed)
    wifi.waiting[slot] = 1
    _refresh(net, wifi, slot // WIDTH, now)


@inner
def _access(net: Net, wifi: Wifi, block: int, now: int) -> None:
    """Let one station of a block send, if its back-off has run out."""
    if block >= len(net.blocks) or net.blocks[block].access_due != now:
        return
    net.blocks[block].access_due, at = 0, block * WIDTH
    due = load(wifi.idle_since, at) + load(wifi.aifs, at) + load(wifi.slots_left, at) * SLOT
    ready = (due <= now - net.run.start) & (load(wifi.waiting, at) > 0)
    if ready:
        slot = at + first_lane(ready)
        row, wifi.waiting[slot] = net.row[slot] - 1, 0
        place = queues.most_urgent(net, row, now)
        if place < 0:
            schedule(net, now, Event.QUEUED, row)
        else:
            number = queues.put_on_air(net, row, place, now)
            frame = net.frames[number]
            duration = _air_time(frame.bytes, wifi.data_rate_mbps)
            congestion.close_gate(net, net.stations[row], now, duration)
            medium.illuminate(net, number)
            wifi.locked[slot] = _SENDING
            schedule(net, now + DETECTION_TIME, Event.FRAME_ARRIVAL, number)
            schedule(net, now + duration, Event.FRAME_END, number)
    _refresh(net, wifi, block, now)


@inner
def _apply_far(net: Net, wifi: Wifi, frame: Record, now: int) -> None:
    for at in range(frame.far_first, frame.far_end, WIDTH):
        stale = magnitude(load(net.far, at) - load(net.far_applied, at)) > _FAR_TOLERANCE * wifi.carrier_sense
        while stale:
            _refresh(net, wifi, at + first_lane(stale), now)
            stale &= stale - 1


@inner
def _arrive(net: Net, wifi: Wifi, number: int, now: int) -> None:
    frame, time = net.frames[number], now - net.run.start
    for at in range(frame.far_first, frame.far_end, WIDTH):
        accumulate(net.far, at, load(net.far_power[number], at))
    for k in range(frame.blocks):
        power = load(net.power[number], k * WIDTH)
        if not power > 0:
            continue
        block = net.footprint[number, k]
        at, floor_power = block * WIDTH, net.far[block] + 1
        _settle(net, wifi, block, now)
        others = load(wifi.total, at) + floor_power
        accumulate(wifi.total, at, power)
        locked, signal = load(wifi.locked, at), load(wifi.signal, at)
        # Of frames that arrive together, only one that stands out is detected.
        together = (locked > 0) & (load(wifi.locked_at, at) >= time - DETECTION_TIME)
        locked = where(together & (signal < (others + power - signal) * DETECTION_SINR), 0, locked)
        audible = power >= net.config.detect
        if audible:
            caught = audible & (locked == 0) & (power >= others * DETECTION_SINR)
            fate = where(power < DETECTION_SINR, Fate.NOISE.value, Fate.COLLISION.value)
            fate = where((locked > 0) & ~together, Fate.RECEIVER_BUSY.value, fate)
            fate = where(locked == _SENDING, Fate.HALF_DUPLEX.value, fate)
            store(net.fate[number], k * WIDTH, where(audible, fate, load(net.fate[number], k * WIDTH)))
            store(wifi.signal, at, where(caught, power, signal))
            store(wifi.stress, at, where(caught, 0, load(wifi.stress, at)))
            store(wifi.locked_at, at, where(caught, time, load(wifi.locked_at, at)))
            locked = where(caught, number + 1, locked)
        store(wifi.locked, at, locked)
        _sense(net, wifi, block, now)
    _apply_far(net, wifi, frame, now)


@inner
def _end(net: Net, wifi: Wifi, number: int, now: int) -> None:
    frame = net.frames[number]
    size, heard_for = frame.bytes + MAC_BYTES if wifi.errors.per_byte else 1, now - frame.start - DETECTION_TIME
    beaconing.prepare_tables(net, number)
    for at in range(frame.far_first, frame.far_end, WIDTH):
        accumulate(net.far, at, 0 - load(net.far_power[number], at))
    for k in range(frame.blocks):
        power = load(net.power[number], k * WIDTH)
        if not power > 0:
            continue
        block = net.footprint[number, k]
        at = block * WIDTH
        _settle(net, wifi, block, now)
        accumulate(wifi.total, at, 0 - power)
        locked = load(wifi.locked, at)
        mine = locked == number + 1
        if mine:
            stress = load(wifi.stress, at) * (1 / heard_for)
            fate = medium.decode(net, wifi.errors.hazard, size, mine, stress, _stress(1 / power))
            store(net.fate[number], k * WIDTH, where(mine, fate, load(net.fate[number], k * WIDTH)))
            failed = mine & (fate > Fate.RECEIVED.value)
            store(
                wifi.not_before, at, where(failed, now - net.run.start + EXTRA_AFTER_ERROR, load(wifi.not_before, at))
            )
            store(wifi.locked, at, where(mine, 0, locked))
        _sense(net, wifi, block, now)
    _apply_far(net, wifi, frame, now)
    row = frame.sender
    station = net.stations[row]
    if station.on and station.serial == frame.serial:
        wifi.locked[station.slot] = 0
        wifi.slots_left[station.slot] = int(draw(net, row) * (_WINDOW[frame.category] + 1))
        _refresh(net, wifi, station.slot // WIDTH, now)
        if station.queued:
            schedule(net, now, Event.QUEUED, row)
    medium.conclude(net, number, now)
