"""Beacons (CAM): when they are sent, by ETSI EN 302 637-2, and the tables of those who hear them."""

import numpy as np

from roadcast.base.compiling import inlined, inner
from roadcast.v2x.radio import queues
from roadcast.v2x.radio.agenda import draw, schedule
from roadcast.v2x.radio.lanes import WIDTH, first_lane, load, prefetch
from roadcast.v2x.radio.state import BIN_M, BINS, MS, SECOND, TABLE_SETS, TABLE_WAYS, Content, Event, Net, Record

CHECK = 100 * MS
MOVED_M, SPEED_CHANGE, TURN = 4.0, 0.5, np.radians(4)
REPEATS = 3
KEY_BITS = 24
"""An entry of a neighbour table is a beacon's serial number, followed by this many bits of its pseudonym."""
_KEY = (1 << KEY_BITS) - 1


@inner
def start(net: Net, row: int, now: int) -> None:
    station = net.stations[row]
    # The first beacon comes within the longest interval, so that stations which start together do not stay in step.
    station.beacon_nominal = now + int(draw(net, row) * (net.config.beacon_period or SECOND))
    station.beacon_last, station.beacon_interval = now - SECOND, SECOND
    _plan(net, row, now)


@inner
def _plan(net: Net, row: int, now: int) -> None:
    station = net.stations[row]
    station.beacon_due = max(station.beacon_nominal + int(draw(net, row) * net.config.beacon_jitter), now + 1)
    schedule(net, station.beacon_due, Event.BEACON, row)


@inner
def on_timer(net: Net, row: int, now: int) -> None:
    station, pose = net.stations[row], net.poses[row]
    if not station.on or now != station.beacon_due:
        return
    if now < station.gate:
        station.beacon_nominal = station.beacon_due = station.gate
        schedule(net, station.gate, Event.BEACON, row)
        return
    # Reckoned on from the start of the step, so that the rate does not depend on the step's length.
    moved = pose.speed * (now - net.run.start) / SECOND
    x, y = pose.x + moved * np.cos(pose.heading), pose.y + moved * np.sin(pose.heading)
    if net.config.beacon_period or (queues.find(net, row, Content.CAM) < 0 and _triggered(station, pose, x, y)):
        net.run.beacons += 1
        beacon = net.beacons[net.run.beacons & (len(net.beacons) - 1)]
        prefetch(net.beacons, (net.run.beacons + 2) & (len(net.beacons) - 1))
        beacon.serial, beacon.pseudonym, beacon.sent, beacon.kind = net.run.beacons, pose.pseudonym, now, pose.kind
        error = net.pose_errors[row]
        beacon.x, beacon.y, beacon.heading = x + error[0], y + error[1], pose.heading + error[2]
        beacon.speed, beacon.acceleration = pose.speed + error[3], pose.acceleration + error[4]
        beacon.length, beacon.width = pose.length, pose.width
        frame = queues.new_frame(net, row, now)
        frame.content, frame.bytes, frame.ref = Content.CAM.value, net.config.beacon_bytes, beacon.serial
        queues.submit(net, frame, now)
    station.beacon_nominal += net.config.beacon_period or CHECK
    _plan(net, row, now)


@inner
def _triggered(station: Record, pose: Record, x: float, y: float) -> bool:
    elapsed = station.beacon_nominal - station.beacon_last
    if (
        (x - station.beacon_x) ** 2 + (y - station.beacon_y) ** 2 > MOVED_M**2
        or abs(pose.speed - station.beacon_speed) > SPEED_CHANGE
        or np.cos(pose.heading - station.beacon_heading) < np.cos(TURN)
    ):
        station.beacon_interval, station.beacons_on_timer = min(elapsed, SECOND), 0
    elif elapsed >= station.beacon_interval:
        station.beacons_on_timer += 1
        if station.beacons_on_timer >= REPEATS:
            station.beacon_interval = SECOND
    else:
        return False
    station.beacon_last, station.beacon_x, station.beacon_y = station.beacon_nominal, x, y
    station.beacon_speed, station.beacon_heading = pose.speed, pose.heading
    return True


@inlined
def _first_way(key: int) -> int:
    return (key * 2654435761 >> KEY_BITS) % TABLE_SETS * TABLE_WAYS


@inner
def prepare_tables(net: Net, number: int) -> None:
    """Start fetching what `remember` will need if this frame is a beacon. The tables are too large for the cache."""
    frame, last = net.frames[number], len(net.beacons) - 1
    if frame.content != Content.CAM.value:
        return
    first = _first_way(net.beacons[frame.ref & last].pseudonym & _KEY)
    station = net.stations[frame.sender]
    prefetch(net.beacons, station.beacon_on_air & last)
    station.beacon_on_air = frame.ref
    for k in range(frame.blocks):
        audible, at = load(net.power[number], k * WIDTH) >= net.config.detect, net.footprint[number, k] * WIDTH
        while audible:
            prefetch(net.neighbours[net.row[at + first_lane(audible)] - 1], first)
            audible &= audible - 1


@inner
def remember(net: Net, frame: Record, received: int, now: int) -> None:
    """Enter a beacon in its receivers' tables, over the sender's last one or else over the oldest in its set."""
    tables, beacons, ages = net.neighbours, net.beacons, net.ages
    key = beacons[frame.ref & (len(beacons) - 1)].pseudonym & _KEY
    first = _first_way(key)
    for k in range(received):
        table, rank = tables[net.receivers[k]], 1 << 62
        for way in range(TABLE_WAYS):
            entry = table[np.uint64(first + way)]
            rank = min(rank, ((entry >> KEY_BITS) + 1) * TABLE_WAYS * (entry & _KEY != key) + way)
        place = np.uint64(first + (rank & (TABLE_WAYS - 1)))
        serial = table[place] >> KEY_BITS
        table[place] = frame.ref << KEY_BITS | key
        if frame.counted and rank < TABLE_WAYS:
            earlier = beacons[np.uint64(serial & (len(beacons) - 1))]
            gap, age = frame.created - earlier.sent, now - earlier.sent
            if earlier.serial == serial and age <= net.config.memory:
                cell = ages[np.uint64(min(int(net.receiver_m[k] * (1 / BIN_M)), BINS))]
                cell[0] += 1
                cell[1] += gap
                cell[2] += age
                cell[3] += gap * (age - gap / 2)
