"""LTE-V2X mode 4: stations sense which resources are in use, and keep one for their beacons.

Beacons use a semi-persistent reservation. Any other frame picks a resource for itself, by the same sensing.
"""

from typing import NamedTuple

import numpy as np

from roadcast.base.compiling import by_reference, entry, inner
from roadcast.v2x.radio import beaconing, congestion, medium, network, queues
from roadcast.v2x.radio.agenda import draw, next_event, schedule, step_has_events
from roadcast.v2x.radio.lanes import WIDTH, fill, greater, load, store, where
from roadcast.v2x.radio.model import Model
from roadcast.v2x.radio.state import MS, SECOND, Array, Content, Event, Fate, Net
from roadcast.v2x.radio.tables import ErrorTable, error_table, linear
from roadcast.v2x.settings import RadioSettings

SUBFRAME = 1 * MS
CANDIDATE_SHARE = 0.2
THRESHOLD_STEP = linear(3)
URGENT_WINDOW = 20
"""The subframes from which a frame without a reservation picks."""
_PARTS, _PART = 3, 400
"""Levels are summed in parts of 400 subframes, so the standard's sensing window of 1 s varies from 0.8 to 1.2 s."""
_UNHEARD = 1e30


class Lte(NamedTuple):
    errors: ErrorTable
    noise: float
    """In one sub-channel."""
    subchannel_bytes: int
    keep_probability: float
    level: Array
    """The sum of the frames in this subframe, by sub-channel and slot."""
    announced: Array
    """The strongest reservation understood in this subframe."""
    sending: Array
    reserved: Array
    """By subframe of the reservation period, sub-channel and slot."""
    summed_level: Array
    """The same, for each part of the sensing window."""


def model(settings: RadioSettings) -> Model:
    lte = settings.lte
    period = next((ms for ms in (100, 50, 20) if ms * (settings.beacon_hz or 0) <= 1000), 10)
    state = Lte(
        error_table(lte.error_table, 1),
        lte.resource_blocks / 50,
        lte.subchannel_bytes,
        lte.keep_probability,
        level=np.zeros((lte.subchannels, 0), np.float32),
        announced=np.zeros((lte.subchannels, 0), np.float32),
        sending=np.zeros(0, np.float32),
        summed_level=np.zeros((_PARTS, period, lte.subchannels, 0), np.float32),
        reserved=np.zeros((period, lte.subchannels, 0), np.float32),
    )
    return Model(
        play,
        state,
        detect_dbm=lte.detect_dbm,
        matters_dbm=lte.detect_dbm,
        hop_time=URGENT_WINDOW * SUBFRAME,
        upload_bytes=lte.subchannels * lte.subchannel_bytes,
    )


@entry
def play(whole_net: Net, whole_lte: Lte) -> bool:
    net, lte = by_reference(whole_net), by_reference(whole_lte)
    if not net.run.begun:
        network.begin_step(net)
        _begin_step(net, lte)
    while step_has_events(net):
        if not network.has_room(net):
            return False
        now, event, subject = next_event(net)
        if event == Event.FRAME_END.value:
            _decode(net, lte, subject, now)
        elif event == Event.SUBFRAME_END.value:
            _end_subframe(net, lte, now)
        elif event == Event.ACCESS.value:
            _access(net, lte, subject, now)
        elif event == Event.QUEUED.value:
            _plan(net, lte, subject, now)
        else:
            network.on_event(net, event, subject, now)
    congestion.collect_busy_time(net)
    return True


@inner
def _begin_step(net: Net, lte: Lte) -> None:
    for slot in range(len(net.row)):
        if net.changed[slot]:
            net.changed[slot] = False
            for subframe in range(len(lte.reserved)):
                for channel in range(len(lte.level)):
                    lte.reserved[subframe, channel, slot] = 0
                    for part in range(_PARTS):
                        lte.summed_level[part, subframe, channel, slot] = 0
    schedule(net, net.run.start + SUBFRAME, Event.SUBFRAME_END, 0)


@inner
def _width(lte: Lte, size_bytes: int) -> int:
    return min(-(-size_bytes // lte.subchannel_bytes), len(lte.level))


@inner
def _select(net: Net, lte: Lte, row: int, width: int, window: int, now: int) -> tuple[int, int]:
    """Sensing-based selection among the next `window` subframes. Gives a time and a first sub-channel."""
    slot, starts, first = net.stations[row].slot, len(lte.level) - width + 1, now // SUBFRAME + 1
    count = window * starts
    wanted = max(int(np.ceil(CANDIDATE_SHARE * count)), 1)
    claimed, level = net.scratch[:count], net.scratch[count : 2 * count]
    for resource in range(count):
        coming, period = first + resource // starts, len(lte.reserved)
        subframe, samples = coming % period, ((_PARTS - 1) * _PART + (coming - period) % _PART) // period + 1
        claimed[resource] = level[resource] = 0
        for channel in range(resource % starts, resource % starts + width):
            claimed[resource] = max(claimed[resource], lte.reserved[subframe, channel, slot])
            for part in range(_PARTS):
                level[resource] += lte.summed_level[part, subframe, channel, slot] / samples
    threshold = net.config.detect
    while _count_below(claimed, threshold) < wanted:
        threshold *= THRESHOLD_STEP
    for resource in range(count):
        if claimed[resource] >= threshold:
            level[resource] = np.inf
    # Trying at random until one is among the quietest needs no sorting, and treats equals alike.
    while True:
        resource = int(draw(net, row) * count)
        if _count_below(level, level[resource]) < wanted:
            return (first + resource // starts) * SUBFRAME, resource % starts


@inner
def _count_below(values: Array, limit: float) -> int:
    count = 0
    for place in range(len(values)):
        count += values[place] < limit
    return count


@inner
def _urgent(net: Net, row: int) -> int:
    """The place in the queue of the most urgent frame that is not a beacon, or -1."""
    best, queue = -1, net.queues[row]
    for place in range(net.stations[row].queued):
        if queue[place].content != Content.CAM.value and (best < 0 or queue[place].category < queue[best].category):
            best = place
    return best


@inner
def _plan(net: Net, lte: Lte, row: int, now: int) -> None:
    station, period = net.stations[row], len(lte.reserved)
    if not station.on:
        return
    if not station.periodic_due and queues.find(net, row, Content.CAM) >= 0:
        if station.reservations_left == 0 or now > station.reserved_at + SECOND:
            width = _width(lte, net.config.beacon_bytes)
            station.reserved_at, station.reserved_channel = _select(net, lte, row, width, period, now)
            station.reservations_left = _counter(net, row, period)
        periods = max((now - station.reserved_at) // (period * SUBFRAME) + 1, 0)
        station.periodic_due = station.reserved_at + periods * period * SUBFRAME
        schedule(net, station.periodic_due, Event.ACCESS, row)
    place = _urgent(net, row)
    if not station.single_due and place >= 0:
        width = _width(lte, net.queues[row, place].bytes)
        station.single_due, station.single_channel = _select(net, lte, row, width, min(URGENT_WINDOW, period), now)
        schedule(net, station.single_due, Event.ACCESS, row)


@inner
def _counter(net: Net, row: int, period: int) -> int:
    """From 5 to 15 transmissions at 10 Hz, and for as long a time at higher rates."""
    scale = 100 // period
    return 5 * scale + int(draw(net, row) * (10 * scale + 1))


@inner
def _access(net: Net, lte: Lte, row: int, now: int) -> None:
    station = net.stations[row]
    if not station.on or (now != station.periodic_due and now != station.single_due):
        return
    queues.prune(net, row, now)
    periodic = now == station.periodic_due
    if periodic:
        station.periodic_due, place, channel = 0, queues.find(net, row, Content.CAM), station.reserved_channel
    else:
        station.single_due, place, channel = 0, _urgent(net, row), station.single_channel
    if place >= 0 and not lte.sending[station.slot]:
        number = queues.put_on_air(net, row, place, now)
        frame = net.frames[number]
        frame.width = _width(lte, frame.bytes)
        frame.channel = min(channel, len(lte.level) - frame.width)
        if periodic:
            station.reserved_at = now
            station.reservations_left -= 1
            if station.reservations_left == 0 and draw(net, row) < lte.keep_probability:
                station.reservations_left = _counter(net, row, len(lte.reserved))
        frame.reserves = periodic and station.reservations_left > 0
        lte.sending[station.slot] = 1
        _radiate(net, lte, number)
        schedule(net, now + SUBFRAME, Event.FRAME_END, number)
    if station.queued:
        schedule(net, now, Event.QUEUED, row)


@inner
def _radiate(net: Net, lte: Lte, number: int) -> None:
    medium.illuminate(net, number)
    frame = net.frames[number]
    for channel in range(frame.channel, frame.channel + frame.width):
        level = lte.level[channel]
        for k in range(frame.blocks):
            at = net.footprint[number, k] * WIDTH
            store(level, at, load(level, at) + load(net.power[number], k * WIDTH) / frame.width)
        for block in range(frame.far_first, min(frame.far_end, len(net.blocks))):
            if net.far_power[number, block]:
                store(level, block * WIDTH, load(level, block * WIDTH) + net.far_power[number, block] / frame.width)


@inner
def _decode(net: Net, lte: Lte, number: int, now: int) -> None:
    frame = net.frames[number]
    size, noise = frame.bytes if lte.errors.per_byte else 1, lte.noise * frame.width
    beaconing.prepare_tables(net, number)
    for k in range(frame.blocks):
        at, power = net.footprint[number, k] * WIDTH, load(net.power[number], k * WIDTH)
        audible = power >= net.config.detect
        if not audible:
            continue
        total = fill(0)
        for channel in range(frame.channel, frame.channel + frame.width):
            total = total + load(lte.level[channel], at)
        others, deaf = greater(total - power, 0) + noise, load(lte.sending, at) > 0
        fate = medium.decode(net, lte.errors.hazard, size, audible, others / power, noise / power)
        fate = where(deaf, Fate.HALF_DUPLEX.value, fate)
        store(net.fate[number], k * WIDTH, where(audible, fate, load(net.fate[number], k * WIDTH)))
        if frame.reserves:
            # Control information is far better protected than data, so it counts whenever it is detected.
            understood = where(audible, power, 0)
            for channel in range(frame.channel, frame.channel + frame.width):
                store(lte.announced[channel], at, greater(understood, load(lte.announced[channel], at)))
    medium.conclude(net, number, now)


@inner
def _end_subframe(net: Net, lte: Lte, now: int) -> None:
    """Note what each station sensed. One that was sending sensed nothing, and must avoid this subframe."""
    ended, period, channels = now // SUBFRAME - 1, len(lte.reserved), len(lte.level)
    subframe, continues = ended % period, ended % _PART >= period
    summed = lte.summed_level[ended // _PART % _PARTS, subframe]
    for at in range(0, len(net.row), WIDTH):
        deaf, busy = load(lte.sending, at) > 0, fill(0)
        for channel in range(channels):
            level, before = load(lte.level[channel], at), load(summed[channel], at) if continues else fill(0)
            busy = busy + where(deaf | (level >= net.config.detect), SUBFRAME / channels, 0)
            store(summed[channel], at, before + where(deaf, _UNHEARD, level))
            store(lte.reserved[subframe, channel], at, where(deaf, _UNHEARD, load(lte.announced[channel], at)))
            store(lte.level[channel], at, 0)
            store(lte.announced[channel], at, 0)
        store(net.busy_us, at, load(net.busy_us, at) + busy)
        store(lte.sending, at, 0)
    if now < net.run.until:
        schedule(net, now + SUBFRAME, Event.SUBFRAME_END, 0)
