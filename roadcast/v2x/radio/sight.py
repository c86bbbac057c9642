"""Loss through buildings.

Each sender keeps a view: in some 770 directions, how far it is into the first building and out of it again. The
view holds for any receiver until the sender has moved. It sorts links into clear, surely lost and doubtful,
and only the doubtful are traced through the walls.
"""

import numpy as np

from roadcast.base.compiling import inlined, inner
from roadcast.maps.buildings import crossing
from roadcast.v2x.radio.lanes import (
    ALL,
    WIDTH,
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
_CELLS_FETCHED = 4
_DB_PER_OCTAVE = 10 * np.log10(2)


@inlined
def fetch_view(net: Net, row: int) -> None:
    for direction in range(0, net.sight.shape[1], 16):
        prefetch(net.sight[row], direction)


@inner
def look_around(net: Net, row: int) -> None:
    """Renew a station's view if it has moved."""
    station, pose = net.stations[row], net.poses[row]
    if station.has_sight and (pose.x - station.sight_x) ** 2 + (pose.y - station.sight_y) ** 2 <= VIEW_HOLDS_M**2:
        fetch_view(net, row)
        return
    station.has_sight, station.sight_x, station.sight_y = True, pose.x, pose.y
    _fetch_walls(net, pose.x, pose.y)
    for fan in range(4 * _FANS):
        _cast_fan(net, row, fan)
    clear = 0
    for direction in range(DIRECTIONS):
        clear += net.sight[row, direction] >= _OPEN * 256
    station.open_share = clear / DIRECTIONS


@inlined
def _fetch_walls(net: Net, x: float, y: float) -> None:
    """Those of the cells around a point. A large town's walls do not fit in the cache."""
    grid = net.walls
    column, row = int((x - grid.left) / grid.cell_m), int((y - grid.bottom) / grid.cell_m)
    first, end = max(column - _CELLS_FETCHED, 0), min(column + _CELLS_FETCHED + 1, grid.columns)
    for line in range(max(row - _CELLS_FETCHED, 0), min(row + _CELLS_FETCHED + 1, grid.rows) * (first < end)):
        for wall in range(grid.first[line * grid.columns + first], grid.first[line * grid.columns + end], 2):
            prefetch(grid.walls, 4 * wall)


@inner
def _cast_fan(net: Net, row: int, fan: int) -> None:
    """Follow a fan of rays through the grid of walls. Depth is measured along the nearest axis.

    The rays keep the inverse of the depth, which needs no division for each.
    """
    grid, x, y = net.walls, net.poses[row].x, net.poses[row].y
    ax, ay, first_slope = _AXES[fan // _FANS, 0], _AXES[fan // _FANS, 1], fan % _FANS * WIDTH
    slope, inward, outward = load(_SLOPES, first_slope), fill(0), fill(0)
    u, v = (x - grid.left) / grid.cell_m, (y - grid.bottom) / grid.cell_m
    ahead = u * ax + v * ay
    near, far, unfinished = 0.0, np.floor(ahead) + 1 - ahead, ALL
    firsts, walls, columns, rows, cell_m = grid.first, grid.walls, grid.columns, grid.rows, grid.cell_m
    east, north = ax - slope * ay, ay + slope * ax
    while unfinished and near * cell_m < net.config.near_m:
        low, high = _SLOPES[first_slope + first_lane(unfinished)], _SLOPES[first_slope + last_lane(unfinished)]
        for _ in range(1 + int(near) // 2):  # Rays that have come far will mostly go on.
            middle, right, left = (near + far) / 2, min(low * near, low * far), max(high * near, high * far)
            u0, u1 = u + middle * ax - right * ay, u + middle * ax - left * ay
            v0, v1 = v + middle * ay + right * ax, v + middle * ay + left * ax
            first, end = max(int(min(u0, u1)), 0), min(int(max(u0, u1) + 1), columns)
            for line in range(max(int(min(v0, v1)), 0), min(int(max(v0, v1) + 1), rows) * (first < end)):
                for wall in range(firsts[np.uint64(line * columns + first)], firsts[np.uint64(line * columns + end)]):
                    corners = walls[np.uint64(wall)]
                    x0, y0 = np.float32(corners[0] - x), np.float32(corners[1] - y)
                    x1, y1 = np.float32(corners[2] - x), np.float32(corners[3] - y)
                    start, stop = east * y0 - north * x0, east * y1 - north * x1
                    nearness = (stop - start) * (np.float32(1) / (x0 * y1 - x1 * y0))
                    inward = where((start > 0) & (stop <= 0), greater(nearness, inward), inward)
                    outward = where((start <= 0) & (stop > 0), greater(nearness, outward), outward)
            near, far = far, far + 1
        unfinished = outward < 1 / (near * cell_m)
    inward, outward = 1 / greater(inward, outward), 1 / outward
    thickness = floor(lesser((outward - inward) * _THICKNESS_STEPS_PER_M, _THICKEST))
    store(net.sight[row], fan * WIDTH, floor(lesser(inward * _STEPS_PER_M, _OPEN)) * 256 + thickness)


@inlined
def through_buildings(net: Net, number: int) -> None:
    """Weaken a frame's powers by the buildings in the way."""
    frame, config = net.frames[number], net.config
    station, view = net.stations[frame.sender], net.sight[frame.sender]
    footprint, powers, depths, seen, xs, ys = (
        net.footprint[number],
        net.powers,
        net.depths,
        net.seen,
        net.x,
        net.y,
    )
    x, y = np.float32(station.sight_x - net.origin[0]), np.float32(station.sight_y - net.origin[1])
    for k in range(frame.blocks):
        dx, dy = load(xs, footprint[k] * WIDTH) - x, load(ys, footprint[k] * WIDTH) - y
        level = magnitude(dx) >= magnitude(dy)
        along = where(level, dx, dy)
        slope = where(level, dy, 0 - dx) / along
        within_side = lesser(greater((slope + 1) * (_PER_SIDE / 2), 0), _PER_SIDE - 1)
        store(depths, k * WIDTH, magnitude(along))
        store(seen, k * WIDTH, (where(level, 0, 2) + where(along < 0, 1, 0)) * _PER_SIDE + within_side)
    for at in range(0, frame.blocks * WIDTH, WIDTH):
        store(seen, at, pick(view, load(seen, at)))
    wall_db, indoor_db_per_m = np.float32(config.wall_db), np.float32(config.indoor_db_per_m)
    per_least, doubts = np.float32(1 / config.ignore_obstructed), net.codes
    for at in range(0, frame.blocks * WIDTH, WIDTH):
        packed, depth, power = load(seen, at), load(depths, at), load(powers, at)
        steps = floor(packed * (1 / 256))
        inward = steps * (1 / _STEPS_PER_M)
        hidden = (depth > inward) & (steps < _OPEN) & (power > 0)
        thickness = (packed - steps * 256) * (1 / _THICKNESS_STEPS_PER_M)
        # The first building alone costs this much. Thickness is 0 for a sender indoors, and unknown at its largest.
        behind = (depth > inward + thickness + 1) & (thickness > 0) & (thickness < _THICKEST / _THICKNESS_STEPS_PER_M)
        least_db = where(behind, 2 * wall_db, wall_db) + lesser(depth - inward, thickness) * indoor_db_per_m
        doubtful = hidden & ((rough_log2(power * per_least) + 0.09) * _DB_PER_OCTAVE > least_db)
        store(powers, at, where(hidden & ~doubtful, 0, power))
        doubts[at] = doubtful
    for k in range(frame.blocks):
        doubtful = doubts[k * WIDTH] & ALL
        while doubtful:
            lane = first_lane(doubtful)
            doubtful &= doubtful - 1
            slot, place = footprint[k] * WIDTH + lane, k * WIDTH + lane
            powers[place] = _trace(net, station.slot, slot, powers[place])


@inner
def _trace(net: Net, sender: int, receiver: int, power: float) -> float:
    """Between two slots."""
    config, x, y = net.config, net.origin[0], net.origin[1]
    spare_db = _DB_PER_OCTAVE * np.log2(power / config.ignore_obstructed)
    enough = int(spare_db / max(config.wall_db, 0.01)) + 1
    walls, indoors_m = crossing(
        net.walls, x + net.x[sender], y + net.y[sender], x + net.x[receiver], y + net.y[receiver], enough
    )
    loss_db = walls * config.wall_db + indoors_m * config.indoor_db_per_m
    return float(power * np.exp2(-loss_db / _DB_PER_OCTAVE)) if loss_db < spare_db else 0.0
