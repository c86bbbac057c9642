"""Reading the stations' tables of neighbours."""

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows, kernel
from roadcast.base.compiling import inlined
from roadcast.v2x.radio.beaconing import KEY_BITS
from roadcast.v2x.radio.state import SECOND, Array

TRAFFIC_WITHIN_M = 100.0
SAME_WAY = np.cos(np.radians(45))


@kernel
def first_since(beacons: Array, newest: int, since: int) -> int:
    """The serial number of the first beacon in the ring that was made at or after a time."""
    low, high = 1, newest + 1
    while low < high:
        middle = (low + high) // 2
        beacon = beacons[middle & (len(beacons) - 1)]
        low, high = (low, middle) if beacon.serial == middle and beacon.sent >= since else (middle + 1, high)
    return low


@inlined
def _list_fresh(tables: Array, owners: Ints, serials: Ints, row: int, first: int, found: Ints, count: int) -> int:
    """Append the serial numbers, from `first` on, of the beacons in a row's table. Gives the new count.

    A newcomer's row holds the table of its last owner until its radio has been on.
    """
    if 0 <= row < len(owners) and owners[row] == serials[row]:
        for entry in tables[row]:
            found[np.uint64(count)] = entry >> KEY_BITS
            count += entry >> KEY_BITS >= first
    return count


@kernel
def list_heard(
    tables: Array, owners: Ints, serials: Ints, beacons: Array, first: int, now: int, rows: Rows
) -> tuple[Ints, Floats]:
    """The columns of `Neighbours`: those of whole numbers, and the others."""
    found, ends = np.empty(len(rows) * tables.shape[1], np.int64), np.zeros(len(rows) + 1, np.int64)
    for k, row in enumerate(rows):
        ends[k + 1] = _list_fresh(tables, owners, serials, row, first, found, ends[k])
    whole, real = np.empty((3, ends[-1]), np.int64), np.empty((8, ends[-1]))
    for k, row in enumerate(rows):
        for at in range(ends[k], ends[k + 1]):
            beacon = beacons[found[at] & (len(beacons) - 1)]
            whole[0, at], whole[1, at], whole[2, at] = row, beacon.pseudonym, beacon.kind
            real[0, at], real[1, at], real[2, at] = (now - beacon.sent) / SECOND, beacon.x, beacon.y
            real[3, at], real[4, at], real[5, at] = beacon.heading, beacon.speed, beacon.acceleration
            real[6, at], real[7, at] = beacon.length, beacon.width
    return whole, real


@kernel
def sum_traffic(
    tables: Array,
    owners: Ints,
    serials: Ints,
    beacons: Array,
    first: int,
    kind: int,
    rows: Rows,
    x: Floats,
    y: Floats,
    heading: Floats,
) -> tuple[Ints, Floats]:
    """The number and the mean speed of the near neighbours of a kind that head the same way."""
    count, speed, found = np.zeros(len(rows), np.int64), np.zeros(len(rows)), np.empty(tables.shape[1], np.int64)
    for k, row in enumerate(rows):
        for at in range(_list_fresh(tables, owners, serials, row, first, found, 0)):
            beacon = beacons[found[at] & (len(beacons) - 1)]
            near = (beacon.x - x[row]) ** 2 + (beacon.y - y[row]) ** 2 <= TRAFFIC_WITHIN_M**2
            if (near & (beacon.kind == kind)) and np.cos(beacon.heading - heading[row]) >= SAME_WAY:
                count[k] += 1
                speed[k] += beacon.speed
    return count, speed / count
