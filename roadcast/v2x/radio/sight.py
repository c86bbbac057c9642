"""Loss through buildings.

Each sender keeps a view: in some 770 directions, how far it is into the first building and out of it again. The
view holds for any receiver until the sender has moved. It sorts links into clear, surely lost and doubtful,
and only the doubtful are traced through the walls.
"""

import numpy as np

from roadcast.maps.buildings import crossing
from roadcast.v2x.radio.compiling import inlined, inner
from roadcast.v2x.radio.lanes import (
    ALL,
    WIDTH,
    Lanes,
    fill,
    first_lane,
    greater,
    last_lane,
    lesser,
    load,
    magnitude,
    pick,
    root,
    rough_log2,
    store,
    where,
)
from roadcast.v2x.radio.state import Net

VIEW_HOLDS_M = 2.0
_FANS = 6
_PER_SIDE = _FANS * WIDTH
DIRECTIONS = 4 * _PER_SIDE
_AXES = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
_SLOPES = ((np.arange(_PER_SIDE) + 0.5) * 2 / _PER_SIDE - 1).astype(np.float32)
_DB_PER_OCTAVE = 10 * np.log10(2)


@inner
def look_around(net: Net, row: int) -> None:
    """Renew a station's view if it has moved."""
    station, pose = net.stations[row], net.poses[row]
    if station.has_sight and (pose.x - station.sight_x) ** 2 + (pose.y - station.sight_y) ** 2 <= VIEW_HOLDS_M**2:
        return
    station.has_sight, station.sight_x, station.sight_y = True, pose.x, pose.y
    for fan in range(4 * _FANS):
        _cast_fan(net, row, fan)
    clear = 0
    for direction in range(DIRECTIONS):
        clear += net.sight[row, 0, direction] == np.inf
    station.open_share = clear / DIRECTIONS


@inner
def _cast_fan(net: Net, row: int, fan: int) -> None:
    """Follow a fan of rays through the grid of walls. Depth is measured along the nearest axis."""
    grid, x, y = net.walls, net.poses[row].x, net.poses[row].y
    ax, ay, first_slope = _AXES[fan // _FANS, 0], _AXES[fan // _FANS, 1], fan % _FANS * WIDTH
    slope, inward, outward = load(_SLOPES, first_slope), fill(np.inf), fill(np.inf)
    u, v = (x - grid.left) / grid.cell_m, (y - grid.bottom) / grid.cell_m
    ahead = u * ax + v * ay
    near, far, unfinished = 0.0, np.floor(ahead) + 1 - ahead, ALL
    while unfinished and near * grid.cell_m < net.config.near_m:
        low, high = _SLOPES[first_slope + first_lane(unfinished)], _SLOPES[first_slope + last_lane(unfinished)]
        middle, right, left = (near + far) / 2, min(low * near, low * far), max(high * near, high * far)
        u0, u1 = u + middle * ax - right * ay, u + middle * ax - left * ay
        v0, v1 = v + middle * ay + right * ax, v + middle * ay + left * ax
        first, last = max(int(np.floor(min(u0, u1))), 0), min(int(np.floor(max(u0, u1))), grid.columns - 1)
        for line in range(max(int(np.floor(min(v0, v1))), 0), min(int(np.floor(max(v0, v1))) + 1, grid.rows)):
            if first > last:
                break
            for wall in range(grid.first[line * grid.columns + first], grid.first[line * grid.columns + last + 1]):
                x0, y0 = grid.walls[wall, 0] - x, grid.walls[wall, 1] - y
                x1, y1 = grid.walls[wall, 2] - x, grid.walls[wall, 3] - y
                depth0, depth1 = x0 * ax + y0 * ay, x1 * ax + y1 * ay
                side0, side1 = (y0 * ax - x0 * ay) - slope * depth0, (y1 * ax - x1 * ay) - slope * depth1
                depth = depth0 + (depth1 - depth0) * (side0 / (side0 - side1))
                hit = ((side0 > 0) ^ (side1 > 0)) & (depth > 0)
                inward = where(hit & (side0 > 0), lesser(depth, inward), inward)
                outward = where(hit & (side1 > 0), lesser(depth, outward), outward)
        unfinished = outward > far * grid.cell_m
        near, far = far, far + 1
    store(net.sight[row, 0], fan * WIDTH, lesser(inward, outward))
    store(net.sight[row, 1], fan * WIDTH, outward)


@inlined
def through_buildings(net: Net, row: int, at: int, power: Lanes) -> Lanes:
    """What is left of a station's signal at the block of slots that begins at `at`."""
    station, config = net.stations[row], net.config
    dx = load(net.x, at) - (station.sight_x - net.origin[0])
    dy = load(net.y, at) - (station.sight_y - net.origin[1])
    level = magnitude(dx) >= magnitude(dy)
    along = where(level, dx, dy)
    slope, depth = where(level, dy, 0 - dx) / along, magnitude(along)
    within_side = lesser(greater((slope + 1) * (_PER_SIDE / 2), 0), _PER_SIDE - 1)
    direction = (where(level, 0, 2) + where(along < 0, 1, 0)) * _PER_SIDE + within_side
    inward = pick(net.sight[row, 0], direction)
    hidden = (depth > inward) & (power > 0)
    if not hidden:
        return power
    spare_db = (rough_log2(power / config.ignore) + 0.09) * _DB_PER_OCTAVE - config.wall_db
    doubtful = hidden & (spare_db > 0)
    if doubtful:
        outward = pick(net.sight[row, 1], direction)
        indoors_db = (lesser(depth, outward) - inward) * root(1 + slope * slope) * config.indoor_db_per_m
        spare_db = spare_db - indoors_db - where((depth > outward) & (outward > inward), config.wall_db, 0)
        doubtful &= spare_db > 0
    store(net.scratch, 0, where(hidden & ~doubtful, 0, power))
    while doubtful:
        lane = first_lane(doubtful)
        doubtful &= doubtful - 1
        net.scratch[lane] *= _traced_gain(net, row, net.row[at + lane] - 1)
    return load(net.scratch, 0)


@inner
def _traced_gain(net: Net, sender: int, receiver: int) -> float:
    a, b = net.poses[sender], net.poses[receiver]
    walls, indoors_m = crossing(net.walls, a.x, a.y, b.x, b.y, 1000)
    return float(10 ** (-(walls * net.config.wall_db + indoors_m * net.config.indoor_db_per_m) / 10))
