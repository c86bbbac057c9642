"""Building outlines, and what lies between two points."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from roadcast.base.arrays import Floats, Ints
from roadcast.base.compiling import entry, inlined
from roadcast.base.errors import InputError
from roadcast.maps.network import Network
from roadcast.maps.xml_files import xml_elements

_WALLS_PER_CELL = 1
_SMALLEST_CELL_M = 20.0
_MARGIN_M = 1e-3


class WallIndex(NamedTuple):
    """A square grid. Cell `row * columns + column` has `walls[first[cell] : first[cell + 1]]`."""

    left: float
    bottom: float
    cell_m: float
    columns: int
    rows: int
    first: Ints
    walls: Floats
    """x0, y0, x1, y1 in map metres, with the inside on the left. A wall is listed in every cell that it touches."""


class Buildings:
    def __init__(self, polygons: Iterable[BaseGeometry] = ()) -> None:
        repaired = shapely.make_valid(np.array(list(polygons), object), method="structure", keep_collapsed=False)
        parts = shapely.get_parts(repaired)
        self.polygons: NDArray[Any] = shapely.orient_polygons(parts[shapely.area(parts) > 0])
        self.index = _index_walls(self.polygons)

    def __len__(self) -> int:
        return len(self.polygons)


def _index_walls(polygons: NDArray[Any]) -> WallIndex:
    if not len(polygons):
        return WallIndex(0.0, 0.0, 1.0, 0, 0, np.zeros(1, np.int64), np.empty((0, 4)))
    corners, ring = shapely.get_coordinates(shapely.get_rings(polygons), return_index=True)
    walls = np.hstack([corners[:-1], corners[1:]])[ring[:-1] == ring[1:]]
    origin = corners.min(axis=0) - 1
    extent = corners.max(axis=0) + 1 - origin
    cell_m = max(float(np.sqrt(extent.prod() * _WALLS_PER_CELL / len(walls))), _SMALLEST_CELL_M)
    columns, rows = (extent // cell_m + 1).astype(int).tolist()
    row, column = np.divmod(np.arange(rows * columns), columns)
    x, y = origin[0] + column * cell_m, origin[1] + row * cell_m
    boxes = shapely.box(x - _MARGIN_M, y - _MARGIN_M, x + cell_m + _MARGIN_M, y + cell_m + _MARGIN_M)
    lines: Any = shapely.linestrings(walls.reshape(-1, 2, 2))
    cell, wall = shapely.STRtree(lines).query(boxes, predicate="intersects")
    first = np.searchsorted(cell, np.arange(rows * columns + 1))
    return WallIndex(float(origin[0]), float(origin[1]), cell_m, columns, rows, first, walls[wall])


@inlined
def _span(start: float, change: float, size: float) -> tuple[float, float]:
    """The part of a line, as shares of its length, whose coordinate lies between 0 and `size`."""
    if change == 0:
        return (0.0, 1.0) if 0 <= start < size else (1.0, 0.0)
    low, high = -start / change, (size - start) / change
    return min(low, high), max(low, high)


@entry
def crossing(index: WallIndex, x0: float, y0: float, x1: float, y1: float, enough: int) -> tuple[int, float]:
    """The walls that a line crosses, and its metres indoors. It gives up once it has counted `enough` walls.

    A line that crosses no wall counts as outdoors, as between two vehicles in one tunnel.
    """
    dx, dy = x1 - x0, y1 - y0
    u, v = (x0 - index.left) / index.cell_m, (y0 - index.bottom) / index.cell_m
    du, dv = dx / index.cell_m, dy / index.cell_m
    across, up = _span(u, du, index.columns), _span(v, dv, index.rows)
    enter, end = max(0.0, across[0], up[0]), min(1.0, across[1], up[1])
    column = min(max(int(u + du * enter), 0), index.columns - 1)
    row = min(max(int(v + dv * enter), 0), index.rows - 1)
    walls, depth, indoors = 0, 0, 0.0
    while enter < end and 0 <= column < index.columns and 0 <= row < index.rows and walls < enough:
        next_column = (column + (du > 0) - u) / du if du != 0 else np.inf
        next_row = (row + (dv > 0) - v) / dv if dv != 0 else np.inf
        leave = max(min(next_column, next_row, end), enter)
        cell = row * index.columns + column
        for wall in range(index.first[cell], index.first[cell + 1]):
            ax, ay = index.walls[wall, 0] - x0, index.walls[wall, 1] - y0
            bx, by = index.walls[wall, 2] - x0, index.walls[wall, 3] - y0
            side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
            if (side_a > 0) != (side_b > 0):
                share = (ax * by - ay * bx) / (side_b - side_a)
                # A wall is in several cells, but is crossed in only one.
                if enter <= share < leave:
                    inward = 1 if side_a > 0 else -1
                    walls += 1
                    depth += inward
                    indoors -= inward * share
        enter = leave
        if next_column < next_row:
            column += 1 if du > 0 else -1
        else:
            row += 1 if dv > 0 else -1
    indoors += max(depth, 0)
    if indoors < -1e-9:  # Both ends are indoors.
        indoors += 1
    return walls, max(indoors, 0.0) * np.sqrt(dx * dx + dy * dy)


@entry
def blocked(index: WallIndex, x0: float, y0: float, x1: float, y1: float) -> bool:
    """Whether a wall stands between two points."""
    return crossing(index, x0, y0, x1, y1, 1)[0] > 0


def read_buildings(files: Sequence[Path], network: Network) -> Buildings:
    """The polygons in SUMO additional files whose type is `building` or, as polyconvert writes, `building.*`."""
    return Buildings(outline for path in files for outline in _outlines(path, network))


def _outlines(path: Path, network: Network) -> Iterator[shapely.Polygon]:
    for element in xml_elements(path):
        if element.tag == "poly" and element.get("type", "").lower().split(".")[0].strip() == "building":
            corners = _corners(element, path, network)
            if len(corners) >= 3:
                yield shapely.Polygon(corners)


def _corners(element: ElementTree.Element, path: Path, network: Network) -> Floats:
    try:
        corners = np.array(
            [(float(x), float(y)) for x, y, *_ in (p.split(",") for p in element.attrib["shape"].split())]
        )
    except (KeyError, ValueError):
        corners = np.array([np.nan])
    if len(corners) and element.get("geo", "").lower() in ("1", "true", "yes", "on", "x") and corners.ndim == 2:
        corners = np.column_stack(network.from_lon_lat(*corners.T))
    if not np.isfinite(corners).all():
        raise InputError(f"{path}: the shape of building {element.get('id')!r} is not a list of x,y points")
    return corners
