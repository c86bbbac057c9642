"""Reading the stations' tables of neighbours."""

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.v2x.radio.beaconing import KEY_BITS
from roadcast.v2x.radio.compiling import entry
from roadcast.v2x.radio.state import Array

TRAFFIC_WITHIN_M = 100.0
SAME_WAY = np.cos(np.radians(45))


@entry
def list_heard(tables: Array, beacons: Array, since: int, rows: Rows, found: Ints) -> int:
    """Write a row, and a place in `beacons`, for each fresh entry of the rows' tables. Gives their number."""
    count = 0
    for row in rows:
        for place in range(tables.shape[1]):
            serial = tables[row, place] >> KEY_BITS
            beacon = beacons[np.uint64(serial & (len(beacons) - 1))]
            found[0, count], found[1, count] = row, serial & (len(beacons) - 1)
            count += (serial > 0) & (beacon.serial == serial) & (beacon.sent >= since)
    return count


@entry
def sum_traffic(
    tables: Array, beacons: Array, since: int, kind: int, rows: Rows, poses: Floats, count: Ints, speed: Floats
) -> None:
    """Count the near neighbours of a kind that head the same way, and add up their speeds. `poses`: x, y, heading."""
    for k in range(len(rows)):
        x, y, heading = poses[0, k], poses[1, k], poses[2, k]
        for place in range(tables.shape[1]):
            serial = tables[rows[k], place] >> KEY_BITS
            beacon = beacons[np.uint64(serial & (len(beacons) - 1))]
            near = (beacon.x - x) ** 2 + (beacon.y - y) ** 2 <= TRAFFIC_WITHIN_M**2
            valid = (serial > 0) & (beacon.serial == serial) & (beacon.sent >= since) & (beacon.kind == kind)
            if (near & valid) and np.cos(beacon.heading - heading) >= SAME_WAY:
                count[k] += 1
                speed[k] += beacon.speed
