"""Which station has which slot. Any layout is correct; one that keeps neighbours in one block is fast."""

import numpy as np

from roadcast.base.arrays import Floats, Ints
from roadcast.base.compiling import inner
from roadcast.v2x.radio import beaconing, congestion
from roadcast.v2x.radio.agenda import draw
from roadcast.v2x.radio.lanes import WIDTH
from roadcast.v2x.radio.state import BLOCK, NOBODY, NOWHERE, Array, Net, zeros
from roadcast.v2x.radio.tables import POOL

_FILLED = WIDTH - 1
"""Each block keeps a slot free for a newcomer."""


def _sort_into_slots(x: Floats, y: Floats) -> Ints:
    """Cut the map into strips, and the strips into blocks that are about square."""
    blocks = -(-len(x) // _FILLED)
    strips = np.clip(round(np.sqrt(blocks * (y.std() + 1) / (x.std() + 1))), 1, blocks)
    strip, slots = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    rank = np.arange(len(x))
    strip[np.argsort(y, kind="stable")] = rank // (-(-blocks // strips) * _FILLED)
    slots[np.lexsort((x, strip))] = rank // _FILLED * WIDTH + rank % _FILLED
    return slots


def rearrange(by_slot: Array, source: Ints) -> Array:
    """Move values to their new slots. `source` is each slot's earlier one, or -1."""
    moved = zeros((*by_slot.shape[:-1], len(source)), by_slot.dtype)
    if by_slot.size:
        by_slot.take(source, axis=-1, out=moved, mode="wrap")
        moved[..., source < 0] = 0
    return moved


def regroup(net: Net) -> tuple[Net, Ints]:
    """Sort the stations that are on into new slots. Also gives each slot's source, for `rearrange`."""
    stations, rows = net.stations, np.flatnonzero(net.poses["on"])
    slots = _sort_into_slots(net.poses["x"][rows], net.poses["y"][rows])
    blocks = int(slots.max()) // WIDTH + 2
    source = np.full(blocks * WIDTH, -1)
    source[slots] = np.where(stations["placed"][rows], stations["slot"][rows], -1)
    stations["placed"] = net.poses["on"]
    stations["slot"][rows] = slots
    row = np.zeros(len(source), np.int64)
    row[slots] = rows + 1

    # Frames on the air move with their receivers. Their far interference, for under a millisecond, is left out.
    power, fate = zeros((2, len(net.frames), len(source)), np.float32)
    footprint, target = np.zeros((len(net.frames), blocks), np.int64), np.full(len(net.row), -1)
    target[source[source >= 0]] = np.flatnonzero(source >= 0)
    net.frames["far_first"] = net.frames["far_end"] = 0
    for number in np.flatnonzero(net.frames["blocks"]):
        count = net.frames["blocks"][number]
        moved = target.reshape(-1, WIDTH)[net.footprint[number, :count]].ravel()
        lanes = np.flatnonzero(moved >= 0)
        lit, k = np.unique(moved[lanes] // WIDTH, return_inverse=True)
        places, fate[number, : len(lit) * WIDTH] = k * WIDTH + moved[lanes] % WIDTH, NOBODY
        power[number, places], fate[number, places] = net.power[number, lanes], net.fate[number, lanes]
        footprint[number, : len(lit)], net.frames["blocks"][number] = lit, len(lit)

    chunks = -(-blocks // WIDTH) * WIDTH
    by_slot = {
        name: rearrange(getattr(net, name), source) for name in ("x", "y", "shadow_tag", "traced", "changed", "busy_us")
    }
    for name in ("powers", "fates", "squared", "depths", "seen", "codes"):
        by_slot[name] = zeros(len(source), getattr(net, name).dtype)
    return net._replace(
        row=row,
        blocks=np.zeros(blocks, BLOCK),
        bounds=zeros((6, chunks), np.float32),
        bands=zeros((2, chunks // WIDTH), np.float32),
        far=zeros(chunks, np.float64),
        far_applied=zeros(chunks, np.float32),
        footprint=footprint,
        power=power,
        fate=fate,
        far_power=zeros((len(net.frames), chunks), np.float32),
        **by_slot,  # type: ignore[arg-type]
    ), source


@inner
def update_stations(net: Net) -> None:
    """Switch radios off and on, and move the rest."""
    for row in range(len(net.poses)):
        station, pose = net.stations[row], net.poses[row]
        if station.on and (not pose.on or pose.serial != station.serial):
            station.on = False
            if station.placed and not pose.on:
                station.placed, net.row[station.slot], net.changed[station.slot] = False, 0, True
    for row in range(len(net.poses)):
        station, pose = net.stations[row], net.poses[row]
        if not pose.on:
            continue
        claim_row(net, row)
        switched_on = not station.on
        if switched_on:
            _switch_on(net, row)
        slot = station.slot
        net.x[slot], net.y[slot], net.traced[slot] = pose.x - net.origin[0], pose.y - net.origin[1], pose.traced
        moved = (pose.x - station.shadow_x) ** 2 + (pose.y - station.shadow_y) ** 2
        if net.config.shadows and (switched_on or moved > net.config.shadow_m**2):
            station.shadow_x, station.shadow_y = pose.x, pose.y
            net.shadow_tag[slot] = int(draw(net, row) * POOL)
    _measure_blocks(net)


@inner
def claim_row(net: Net, row: int) -> None:
    """Wipe what an earlier owner has left."""
    station = net.stations[row]
    if station.serial == net.poses[row].serial:
        return
    station.serial, station.draws = net.poses[row].serial, 0
    station.outbox_head = station.outbox_tail = station.busy_us = station.sampled_busy_us = 0
    for place in range(net.neighbours.shape[1]):
        net.neighbours[row, place] = 0
    for packet in range(len(net.packets)):
        net.copies[packet, row].heard = 0


@inner
def _switch_on(net: Net, row: int) -> None:
    station, pose = net.stations[row], net.poses[row]
    if not station.placed:
        nearest = np.inf
        for slot in range(len(net.row)):
            if not net.row[slot]:
                dx = net.bounds[4, slot // WIDTH] + net.origin[0] - pose.x
                dy = net.bounds[5, slot // WIDTH] + net.origin[1] - pose.y
                if dx * dx + dy * dy < nearest:
                    nearest, station.slot = dx * dx + dy * dy, slot
        station.placed, net.row[station.slot] = True, row + 1
    station.on = net.changed[station.slot] = True
    station.queued = station.gate = station.dcc_state = station.gateway_until = station.upload_due = 0
    station.reservations_left = station.periodic_due = station.single_due = 0
    station.busy_ratio = station.earlier_busy_ratio = station.smooth_busy_ratio = 0.0
    station.duty = (congestion.LEAST_DUTY + congestion.MOST_DUTY) / 2
    beaconing.start(net, row, net.run.start)


@inner
def _measure_blocks(net: Net) -> None:
    bounds, bands = net.bounds, net.bands
    for block in range(bounds.shape[1]):
        left, bottom, right, top, x, y, count = NOWHERE, NOWHERE, -NOWHERE, -NOWHERE, 0.0, 0.0, 0
        for slot in range(block * WIDTH, min((block + 1) * WIDTH, len(net.row))):
            if net.row[slot]:
                left, right = min(left, net.x[slot]), max(right, net.x[slot])
                bottom, top = min(bottom, net.y[slot]), max(top, net.y[slot])
                x, y, count = x + net.x[slot], y + net.y[slot], count + 1
            else:
                net.x[slot] = NOWHERE
        bounds[0, block], bounds[1, block], bounds[2, block], bounds[3, block] = left, bottom, right, top
        bounds[4, block], bounds[5, block] = (x / count, y / count) if count else (NOWHERE, NOWHERE)
        band = block // WIDTH
        bands[0, band] = min(bands[0, band], bottom) if block % WIDTH else bottom
        bands[1, band] = max(bands[1, band], top) if block % WIDTH else top
