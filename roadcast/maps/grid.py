"""Points sorted into square cells, to find those that are near a place."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, kernel
from roadcast.base.compiling import inlined

_SMALLEST_CELL_M = 64.0
_MOST_CELLS_PER_POINT = 8


class PointGrid(NamedTuple):
    """Cell `row * columns + column` has the places from `first[cell]` to `first[cell + 1]` of the last three arrays."""

    left: float
    bottom: float
    cell_m: float
    columns: int
    rows: int
    first: Ints
    members: Ints
    x: Floats
    y: Floats


def grid_of(x: Floats, y: Floats, chosen: Bools) -> PointGrid:
    return PointGrid._make(_sort(x, y, chosen))


@kernel
def _sort(x: Floats, y: Floats, chosen: Bools) -> tuple[float, float, float, int, int, Ints, Ints, Floats, Floats]:
    points = np.flatnonzero(chosen)
    left = bottom = right = top = 0.0
    if len(points):
        left, right, bottom, top = x[points].min(), x[points].max(), y[points].min(), y[points].max()
    cell_m = _SMALLEST_CELL_M
    while ((right - left) / cell_m + 1) * ((top - bottom) / cell_m + 1) > _MOST_CELLS_PER_POINT * (len(points) + 8):
        cell_m *= 2
    left, bottom = np.floor(left / cell_m) * cell_m, np.floor(bottom / cell_m) * cell_m
    columns, rows = int((right - left) / cell_m) + 1, int((top - bottom) / cell_m) + 1
    cells, first = np.empty(len(points), np.int64), np.zeros(columns * rows + 2, np.int64)
    for k, point in enumerate(points):
        cells[k] = int((y[point] - bottom) / cell_m) * columns + int((x[point] - left) / cell_m)
        first[cells[k] + 2] += 1
    first, members = np.cumsum(first), np.empty(len(points), np.int64)
    for k, point in enumerate(points):
        members[first[cells[k] + 1]] = point
        first[cells[k] + 1] += 1
    return left, bottom, cell_m, columns, rows, first, members, x[members], y[members]


@inlined
def _extent(along: float, across: float, cosine: float, sine: float) -> float:
    """How far a cone of radius 1 reaches along an axis, given its middle and its half angle."""
    return 1.0 if along >= cosine else max(along * cosine + abs(across) * sine, 0.0)


@inlined
def in_cone(
    grid: PointGrid, x: float, y: float, east: float, north: float, radius: float, cosine: float, found: Ints
) -> int:
    """List the members within a radius, and within an angle of a unit vector. Gives their number.

    A `cosine` of -1 means all around. `found` needs room for one more than the members.
    """
    sine, per_m, count = np.sqrt(1 - cosine * cosine), 1 / grid.cell_m, 0
    first = max(int((x - grid.left - radius * _extent(-east, north, cosine, sine)) * per_m), 0)
    end = min(int((x - grid.left + radius * _extent(east, north, cosine, sine)) * per_m + 1), grid.columns)
    lowest = max(int((y - grid.bottom - radius * _extent(-north, east, cosine, sine)) * per_m), 0)
    above = min(int((y - grid.bottom + radius * _extent(north, east, cosine, sine)) * per_m + 1), grid.rows)
    starts, members, xs, ys = grid.first, grid.members, grid.x, grid.y
    for row in range(lowest, above if first < end else 0):
        for place in range(np.uint64(starts[row * grid.columns + first]), np.uint64(starts[row * grid.columns + end])):
            dx, dy = xs[place] - x, ys[place] - y
            squared, along = dx * dx + dy * dy, dx * east + dy * north
            found[count] = members[place]
            count += (squared <= radius**2) & ((cosine <= -1) | (along * abs(along) >= cosine * abs(cosine) * squared))
    return count
