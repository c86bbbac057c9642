"""What all radio models share: how strong a frame is at each station, and the accounts of what became of it."""

import numpy as np

from roadcast.base.compiling import inlined, inner
from roadcast.v2x.radio import network
from roadcast.v2x.radio.agenda import draw_lanes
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
    NOBODY,
    NOWHERE,
    Array,
    Fate,
    Net,
    Record,
)

_FAINT = 0.1
"""Far interference is left out once buildings have cut it to this share of the weakest signal that counts."""


@inner
def illuminate(net: Net, number: int) -> None:
    """Work out a frame's footprint, and its power at each station and at each far block.

    Each stage has a short loop of its own, so that the processor can work on several blocks at once.
    """
    frame, built_up = net.frames[number], net.walls.columns > 0
    if built_up:
        look_around(net, frame.sender)
    _find_near_blocks(net, number, net.stations[frame.sender].open_share if built_up else 1.0)
    _propagate(net, number)
    if built_up:
        through_buildings(net, number)
    if frame.counted:
        _count_unheard(net, number)
    _keep_lit_blocks(net, number)


@inlined
def _find_near_blocks(net: Net, number: int, open_share: float) -> None:
    frame, bounds, config = net.frames[number], net.bounds, net.config
    slot, count = net.stations[frame.sender].slot, 0
    x, y = net.x[slot], net.y[slot]
    carries_far = config.far_gain * open_share >= _FAINT * config.ignore
    reach_m, first, end = max(config.near_m, config.far_m * carries_far), 0, bounds.shape[1]
    while net.bands[1, first // WIDTH] < y - reach_m:
        first += WIDTH
    while net.bands[0, end // WIDTH - 1] > y + reach_m:
        end -= WIDTH
    frame.far_first, frame.far_end = first, end if carries_far else first
    for at in range(first, end, WIDTH):
        dx = greater(greater(load(bounds[0], at) - x, x - load(bounds[2], at)), 0)
        dy = greater(greater(load(bounds[1], at) - y, y - load(bounds[3], at)), 0)
        near = dx * dx + dy * dy < config.near_m**2
        if carries_far:
            dx, dy = load(bounds[4], at) - x, load(bounds[5], at) - y
            store(net.far_power[number], at, where(near, 0, _far_power(net, dx * dx + dy * dy) * open_share))
        while near:
            net.footprint[number, count] = at + first_lane(near)
            near &= near - 1
            count += 1
    frame.blocks = count


@inlined
def _propagate(net: Net, number: int) -> None:
    """The powers in the open."""
    frame, config = net.frames[number], net.config
    footprint, powers, fates, squared = net.footprint[number], net.powers, net.fates, net.squared
    slot, xs, ys, gain = net.stations[frame.sender].slot, net.x, net.y, net.gain
    x, y, ignore, detect = xs[slot], ys[slot], np.float32(config.ignore), np.float32(config.detect)
    for k in range(frame.blocks):
        at = footprint[k] * WIDTH
        dx, dy = load(xs, at) - x, load(ys, at) - y
        store(squared, k * WIDTH, dx * dx + dy * dy)
    for at in range(0, frame.blocks * WIDTH, WIDTH):
        store(powers, at, look_up(gain, load(squared, at)))
    for k in range(frame.blocks):
        at, power = footprint[k] * WIDTH, load(powers, k * WIDTH)
        if config.fades:
            power = power * draw_lanes(net, net.fading)
        if config.shadows:
            power = power * pick(net.shadowing, load(net.shadow_tag, at) + net.shadow_tag[slot])
        itself = 1 << (slot - at) if at <= slot < at + WIDTH else 0
        store(powers, k * WIDTH, where((power >= ignore) & ~itself, power, 0))
        fate = where(power >= detect, Fate.BUILDING.value, Fate.TOO_WEAK.value)
        store(fates, k * WIDTH, where(itself, NOBODY, fate))


@inlined
def _count_unheard(net: Net, number: int) -> None:
    """Count the stations that cannot detect a frame, whose fate is settled from the start."""
    frame, codes, squared = net.frames[number], net.codes, net.squared
    powers, fates, delivery = net.powers, net.fates, net.delivery[frame.content]
    detect = np.float32(net.config.detect)
    for at in range(0, frame.blocks * WIDTH, WIDTH):
        fate, metres = load(fates, at), root(load(squared, at))
        unheard = (metres < BIN_M * BINS) & (fate > NOBODY) & (load(powers, at) < detect)
        store(codes, at, where(unheard, _cell(metres, fate), load(_SPARE_CELLS, 0)))
    for at in range(0, frame.blocks * WIDTH, WIDTH):
        for lane in range(WIDTH):
            delivery[np.uint32(codes[np.uint64(at + lane)])] += 1


_SPARE_CELLS = ((BINS + 1) * FATES + np.arange(WIDTH)).astype(np.float32)
"""All lanes are counted, without a branch; those that do not matter go to these cells at the end."""


@inlined
def _cell(metres: Lanes, fate: Lanes) -> Lanes:
    return lesser(floor(metres * (1 / BIN_M)), BINS) * FATES + fate


@inlined
def _keep_lit_blocks(net: Net, number: int) -> None:
    """In a town, most of the blocks get nothing of a frame. Only a trace needs them."""
    frame, footprint, powers, fates = net.frames[number], net.footprint[number], net.power[number], net.fate[number]
    kept, keeps_all = 0, net.run.anyone_traced
    for k in range(frame.blocks):
        power = load(net.powers, k * WIDTH)
        footprint[kept] = footprint[k]
        store(powers, kept * WIDTH, power)
        store(fates, kept * WIDTH, load(net.fates, k * WIDTH))
        kept += ((power > 0) != 0) | keeps_all
    frame.blocks = kept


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
    """Count what became of a frame where it was strong enough, hand it to those who received it, and free it."""
    frame, fates = net.frames[number], net.fate[number]
    x, y, received = frame.x - net.origin[0], frame.y - net.origin[1], 0
    delivery, all_traced = net.delivery[frame.content], ALL if net.poses[frame.sender].traced else 0
    for k in range(frame.blocks):
        audible = load(net.power[number], k * WIDTH) >= net.config.detect
        if not (audible or net.run.anyone_traced):
            continue
        at = net.footprint[number, k] * WIDTH
        fate, dx, dy = load(fates, k * WIDTH), load(net.x, at) - x, load(net.y, at) - y
        metres = root(dx * dx + dy * dy)
        heard = (fate == Fate.RECEIVED.value) & (metres < NOWHERE / 2)  # Its receiver may just have left.
        concerned = heard | ((metres < BIN_M * BINS) & (fate > NOBODY))
        store(net.scratch, 0, metres)
        store(net.codes, 0, _cell(metres, fate))
        counted = concerned & audible if frame.counted else 0
        while counted:
            delivery[np.uint32(net.codes[first_lane(counted)])] += 1
            counted &= counted - 1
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
