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
    floor,
    greater,
    last_lane,
    lesser,
    load,
    magnitude,
    pick,
    prefetch,
    root,
    rough_log2,
    store,
    where,
)
from roadcast.v2x.radio.state import Net

VIEW_HOLDS_M = 3.0
_FANS = 6
_PER_SIDE = _FANS * WIDTH
DIRECTIONS = 4 * _PER_SIDE
_AXES = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
_SLOPES = ((np.arange(_PER_SIDE) + 0.5) * 2 / _PER_SIDE - 1).astype(np.float32)
# A direction is one float: 16 bits for the depth of the first wall, and 8 for the thickness of its building.
_STEPS_PER_M, _OPEN = 16, 65535
_THICKNESS_STEPS_PER_M, _THICKEST = 2, 255
_DB_PER_OCTAVE = 10 * np.log10(2)


@inner
def look_around(net: Net, row: int) -> None:
    """Renew a station's view if it has moved."""
    station, pose = net.stations[row], net.poses[row]
    if station.has_sight and (pose.x - station.sight_x) ** 2 + (pose.y - station.sight_y) ** 2 <= VIEW_HOLDS_M**2:
        for direction in range(0, DIRECTIONS, 16):
            prefetch(net.sight[row], direction)
        return
    station.has_sight, station.sight_x, station.sight_y = True, pose.x, pose.y
    for fan in range(4 * _FANS):
        _cast_fan(net, row, fan)
    clear = 0
    for direction in range(DIRECTIONS):
        clear += net.sight[row, direction] >= _OPEN * 256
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
    inward = lesser(inward, outward)
    thickness = floor(lesser((outward - inward) * _THICKNESS_STEPS_PER_M, _THICKEST))
    store(net.sight[row], fan * WIDTH, floor(lesser(inward * _STEPS_PER_M, _OPEN)) * 256 + thickness)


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
    packed = pick(net.sight[row], direction)
    steps = floor(packed * (1 / 256))
    inward = steps * (1 / _STEPS_PER_M)
    hidden = (depth > inward) & (steps < _OPEN) & (power > 0)
    if not hidden:
        return power
    thickness = (packed - steps * 256) * (1 / _THICKNESS_STEPS_PER_M)
    # The first building alone costs this much. Thickness is 0 for a sender indoors, and unknown at its largest.
    behind = (depth > inward + thickness + 1) & (thickness > 0) & (thickness < _THICKEST / _THICKNESS_STEPS_PER_M)
    indoors_m = lesser(depth - inward, thickness) * root(1 + slope * slope)
    least_db = where(behind, 2, 1) * config.wall_db + indoors_m * config.indoor_db_per_m
    doubtful = hidden & ((rough_log2(power * (1 / config.ignore_obstructed)) + 0.09) * _DB_PER_OCTAVE > least_db)
    if not doubtful:
        return where(hidden, 0, power)
    store(net.scratch, 0, where(hidden & ~doubtful, 0, power))
    while doubtful:
        lane = first_lane(doubtful)
        doubtful &= doubtful - 1
        net.scratch[lane] = _trace(net, row, net.row[at + lane] - 1, net.scratch[lane])
    return load(net.scratch, 0)


@inner
def _trace(net: Net, sender: int, receiver: int, power: float) -> float:
    a, b, config = net.poses[sender], net.poses[receiver], net.config
    spare_db = _DB_PER_OCTAVE * np.log2(power / config.ignore_obstructed)
    walls, indoors_m = crossing(net.walls, a.x, a.y, b.x, b.y, int(spare_db / max(config.wall_db, 0.01)) + 1)
    loss_db = walls * config.wall_db + indoors_m * config.indoor_db_per_m
    return float(power * np.exp2(-loss_db / _DB_PER_OCTAVE)) if loss_db < spare_db else 0.0
