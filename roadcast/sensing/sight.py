"""Who can see what: plain functions of arrays."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats, Ints, Keys, kernel
from roadcast.base.compiling import inlined
from roadcast.base.draws import unit
from roadcast.maps.buildings import WallIndex, blocked
from roadcast.maps.grid import PointGrid, in_cone

_LONGEST_HALF_M = 10.0  # bodies longer than twice this are first noticed a little late
CONSPICUITY_SPREAD = 0.25
"""Each observer picks out each object at its own distance, from this share short of its range up to its range."""


class Bodies(NamedTuple):
    """Centres in map metres, headings in radians anticlockwise from east."""

    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
    length: Floats
    key: Keys


@inlined
def _in_view(
    observers: Bodies,
    me: int,
    targets: Bodies,
    grid: PointGrid,
    radius: float,
    cosine: float,
    found: Ints,
    gaps: Floats,
) -> int:
    """List the targets in the cone ahead whose gap, body to body, is within the radius. Returns how many."""
    x, y, heading, length, count = observers.x[me], observers.y[me], observers.heading[me], observers.length[me], 0
    reach = radius + length / 2 + _LONGEST_HALF_M
    for k in range(in_cone(grid, x, y, np.cos(heading), np.sin(heading), reach, cosine, found)):
        other = found[k]
        gap = np.sqrt((targets.x[other] - x) ** 2 + (targets.y[other] - y) ** 2) - (length + targets.length[other]) / 2
        found[count], gaps[count] = other, gap
        count += (gap <= radius) & (targets.key[other] != observers.key[me])
    return count


@inlined
def _pick_out_m(range_m: float, stream: np.uint64, observer: np.uint64, target: np.uint64) -> float:
    """It stays the same for the pair, so what is seen does not depend on how often one looks."""
    return range_m * (1 - CONSPICUITY_SPREAD * unit(stream, observer, target))


@kernel
def detect(
    observers: Bodies,
    rows: Ints,
    range_m: Floats,
    half_angle: Floats,
    targets: Bodies,
    grid: PointGrid,
    walls: WallIndex,
    dropout: float,
    stream: np.uint64,
    scan: int,
) -> tuple[Ints, Ints]:
    """Each detection in one scan, as an index into `rows` and a target. Each row has its own range and angle."""
    found, gaps = np.empty(len(grid.members) + 1, np.int64), np.empty(len(grid.members))
    who, what = [0][:0], [0][:0]
    for i, me in enumerate(rows):
        key = observers.key[me]
        for k in range(_in_view(observers, me, targets, grid, range_m[i], np.cos(half_angle[i]), found, gaps)):
            other = found[k]
            if (
                gaps[k] <= _pick_out_m(range_m[i], stream, key, targets.key[other])
                and unit(stream + np.uint64(scan + 1), key, targets.key[other]) >= dropout
                and not blocked(walls, observers.x[me], observers.y[me], targets.x[other], targets.y[other])
            ):
                who.append(i)
                what.append(other)
    return np.array(who, np.int64), np.array(what, np.int64)


@kernel
def overlook(
    bodies: Bodies,
    rows: Ints,
    horizon_m: Floats,
    sensor_m: Floats,
    eye_m: Floats,
    reaction_s: Floats,
    half_angle: float,
    grid: PointGrid,
    stream: np.uint64,
) -> tuple[Ints, Ints]:
    """The pairs of a row and a body ahead of it, within its horizon, that neither its sensors nor its driver act on.

    A driver acts on a body once it has been in sight for the reaction time. What lies behind a building or outside the
    field of view is not listed: vehicles know that they cannot see there, and SUMO's right of way stands for that care.
    """
    found, gaps = np.empty(len(grid.members) + 1, np.int64), np.empty(len(grid.members))
    who, what = [0][:0], [0][:0]
    for i, me in enumerate(rows):
        for k in range(_in_view(bodies, me, bodies, grid, horizon_m[i], np.cos(half_angle), found, gaps)):
            other = found[k]
            closing = bodies.speed[me] - bodies.speed[other] * np.cos(bodies.heading[other] - bodies.heading[me])
            sensed = sensor_m[i] > 0 and gaps[k] <= _pick_out_m(sensor_m[i], stream, bodies.key[me], bodies.key[other])
            seen = eye_m[i] > 0 and gaps[k] <= eye_m[i] - max(closing, 0.0) * reaction_s[i]
            if not sensed and not seen:
                who.append(me)
                what.append(other)
    return np.array(who, np.int64), np.array(what, np.int64)


@kernel
def nearest_ahead(bodies: Bodies, rows: Ints, who: Ints, what: Ints, half_width_m: float) -> tuple[Floats, Floats]:
    """For each of `rows`, the gap to the nearest detection in a straight corridor, and its speed along the corridor."""
    gap, speed = np.full(len(rows), np.inf), np.zeros(len(rows))
    for k in range(len(who)):
        i, me, other = who[k], rows[who[k]], what[k]
        dx, dy, heading = bodies.x[other] - bodies.x[me], bodies.y[other] - bodies.y[me], bodies.heading[me]
        along, aside = dx * np.cos(heading) + dy * np.sin(heading), dy * np.cos(heading) - dx * np.sin(heading)
        clear = max(along - (bodies.length[me] + bodies.length[other]) / 2, 0.0)
        if along > 0 and abs(aside) < half_width_m and clear < gap[i]:
            gap[i], speed[i] = clear, bodies.speed[other] * np.cos(bodies.heading[other] - heading)
    return gap, speed
