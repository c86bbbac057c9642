"""What all radio models share: how strong a frame is at each station, and the accounts of what became of it."""

import numpy as np

from roadcast.v2x.radio import network
from roadcast.v2x.radio.agenda import draw_lanes
from roadcast.v2x.radio.compiling import inlined, inner
from roadcast.v2x.radio.lanes import (
    ALL,
    WIDTH,
    Lanes,
    Mask,
    fill,
    first_lane,
    floor,
    greater,
    lesser,
    load,
    look_up,
    pick,
    root,
    store,
    where,
)
from roadcast.v2x.radio.sight import look_around, through_buildings
from roadcast.v2x.radio.state import (
    BIN_M,
    BINS,
    FATES,
    LATENCY_BINS,
    LATENCY_BINS_PER_OCTAVE,
    NOWHERE,
    Array,
    Fate,
    Net,
    Record,
)

NOBODY = -1
"""In place of a fate, at the sender itself."""


@inner
def illuminate(net: Net, number: int) -> None:
    """Work out a frame's footprint, and its power at each station and at each far block."""
    frame, config = net.frames[number], net.config
    sender = frame.sender
    slot, built_up = net.stations[sender].slot, net.walls.columns > 0
    x, y, bounds, open_share = net.x[slot], net.y[slot], net.bounds, 1.0
    if built_up:
        look_around(net, sender)
        open_share = net.stations[sender].open_share
    count = 0
    for at in range(0, bounds.shape[1], WIDTH):
        dx = greater(greater(load(bounds[0], at) - x, x - load(bounds[2], at)), 0)
        dy = greater(greater(load(bounds[1], at) - y, y - load(bounds[3], at)), 0)
        squared = dx * dx + dy * dy
        near = squared < config.near_m**2
        dx, dy = load(bounds[4], at) - x, load(bounds[5], at) - y
        store(net.far_power[number], at, where(near, 0, _far_power(net, dx * dx + dy * dy) * open_share))
        while near:
            net.footprint[number, count] = at + first_lane(near)
            near &= near - 1
            count += 1
    frame.blocks = count

    for k in range(count):
        at = net.footprint[number, k] * WIDTH
        dx, dy = load(net.x, at) - x, load(net.y, at) - y
        power = look_up(net.gain, dx * dx + dy * dy)
        if config.fades:
            power = power * draw_lanes(net, net.fading)
        if config.shadows:
            power = power * pick(net.shadowing, load(net.shadow_tag, at) + net.shadow_tag[slot])
        itself = 1 << (slot - at) if at <= slot < at + WIDTH else 0
        power = where((power >= config.ignore) & ~itself, power, 0)
        fate = where(power >= config.detect, Fate.BUILDING.value, Fate.TOO_WEAK.value)
        if built_up:
            power = through_buildings(net, sender, at, power)
        store(net.power[number], k * WIDTH, power)
        store(net.fate[number], k * WIDTH, where(itself, NOBODY, fate))


@inlined
def _far_power(net: Net, squared_m: Lanes) -> Lanes:
    if not squared_m < net.config.far_m**2:
        return squared_m * 0
    power = look_up(net.gain, squared_m)
    return where(power >= net.config.ignore, power, 0)


@inlined
def decode(net: Net, hazard: Array, size: float, tried: Mask, stress: Lanes, quiet_stress: Lanes) -> Lanes:
    """The fates of the lanes `tried`. The stresses are the error table's argument with and without interference."""
    luck = draw_lanes(net, net.exponential) / size
    lost = tried & ~(look_up(hazard, stress) < luck)
    if not lost:
        return fill(Fate.RECEIVED.value)
    cause = where(look_up(hazard, quiet_stress) < luck, Fate.COLLISION.value, Fate.NOISE.value)
    return where(lost, cause, Fate.RECEIVED.value)


@inner
def conclude(net: Net, number: int, now: int) -> None:
    """Count a frame's fates, hand it to those who received it, and free it."""
    frame = net.frames[number]
    x, y, received = frame.x - net.origin[0], frame.y - net.origin[1], 0
    delivery, codes = net.delivery[frame.content], net.codes
    all_traced = ALL if net.poses[frame.sender].traced else 0
    for k in range(frame.blocks):
        at = net.footprint[number, k] * WIDTH
        fate, dx, dy = load(net.fate[number], k * WIDTH), load(net.x, at) - x, load(net.y, at) - y
        metres = root(dx * dx + dy * dy)
        heard = (fate == Fate.RECEIVED.value) & (metres < NOWHERE / 2)  # Its receiver may just have left.
        concerned = heard | ((metres < BIN_M * BINS) & (fate > NOBODY))
        if not concerned:
            continue
        store(net.scratch, 0, metres)
        if frame.counted:
            # All lanes are counted, without a branch; those that do not matter go to spare cells at the end.
            code = lesser(floor(metres * (1 / BIN_M)), BINS) * FATES + fate
            store(codes, 0, where(concerned, code, load(_SPARE_CELLS, 0)))
            for lane in range(WIDTH):
                delivery[np.uint32(codes[lane])] += 1
        traced = concerned & (all_traced | (load(net.traced, at) > 0))
        if traced:
            _trace(net, number, k, traced, now)
        while heard:
            lane = first_lane(heard)
            heard &= heard - 1
            net.receivers[received], net.receiver_m[received] = net.row[at + lane] - 1, net.scratch[lane]
            received += 1
    if frame.counted:
        _count_latency(net, frame, now, received)
    network.receive(net, frame, received, now)
    frame.blocks = 0
    net.free_frames[net.run.free_frames] = number
    net.run.free_frames += 1


_SPARE_CELLS = ((BINS + 1) * FATES + np.arange(WIDTH)).astype(np.float32)


@inlined
def _count_latency(net: Net, frame: Record, now: int, received: int) -> None:
    delay = max(now - frame.created, 1)
    net.latency[frame.content, min(int(np.log2(delay) * LATENCY_BINS_PER_OCTAVE), LATENCY_BINS - 1)] += received
    net.latency_us[frame.content] += delay * received


@inner
def _trace(net: Net, number: int, k: int, lanes: Mask, now: int) -> None:
    frame = net.frames[number]
    while lanes:
        lane = first_lane(lanes)
        lanes &= lanes - 1
        line = net.traces[net.run.traces]
        net.run.traces += 1
        line.time, line.created, line.content, line.sender = now, frame.created, frame.content, frame.sender
        line.receiver, line.distance_m = net.row[net.footprint[number, k] * WIDTH + lane] - 1, net.scratch[lane]
        line.power, line.fate = net.power[number, k * WIDTH + lane], net.fate[number, k * WIDTH + lane]
