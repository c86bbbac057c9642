"""Named regions of a map, and which of them a point is in."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry import mapping, shape

from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.errors import InputError
from roadcast.maps.area import Area

FORMAT = 1
REACH_M = 25.0
"""How far from a road's centre line a point still belongs to its stretch."""
_MOST_CELLS = 250_000


class _Cells(NamedTuple):
    """A raster that lists, for each of its cells, the items whose bounding boxes touch it."""

    left: float
    bottom: float
    size: float
    columns: int
    rows: int
    starts: Ints
    items: Ints


class Regions:
    """With `lines`, each region is a stretch of road in one direction, and a point belongs to the nearest that runs
    its way. Without them, a point belongs to the first area that holds it.
    """

    def __init__(self, names: Sequence[str], areas: Sequence[Area], lines: Sequence[shapely.LineString] = ()) -> None:
        self.names, self.areas, self.lines = list(names), list(areas), list(lines)

    def __len__(self) -> int:
        return len(self.names)

    def locate(self, x: ArrayLike, y: ArrayLike, heading: ArrayLike) -> Ints:
        """The number of each point's region, or -1. Headings are radians, anticlockwise from east."""
        x, y, heading = (np.ascontiguousarray(values, float) for values in (x, y, heading))
        find = _nearest_line if self.lines else _first_polygon
        return find(x, y, heading, *self._index)

    @cached_property
    def digest(self) -> str:
        """Equal for equal regions."""
        return hashlib.sha256(self._geojson.encode()).hexdigest()[:16]

    def write(self, path: Path) -> None:
        """As GeoJSON in map metres."""
        path.write_text(self._geojson, encoding="utf-8")

    @cached_property
    def _geojson(self) -> str:
        lines: list[Any] = [list(line.coords) for line in self.lines] or [None] * len(self)
        features = [
            {
                "type": "Feature",
                "geometry": mapping(area.shape),
                "properties": {"name": name, "heading_rad": area.heading, "spread_rad": area.spread, "line": line},
            }
            for name, area, line in zip(self.names, self.areas, lines, strict=True)
        ]
        return json.dumps({"type": "FeatureCollection", "format": FORMAT, "units": "map metres", "features": features})

    @cached_property
    def _index(self) -> tuple[Any, ...]:
        if self.lines:
            segments, owner = _segments(shapely.segmentize(np.array(self.lines), 2 * REACH_M))
            ends = segments.reshape(-1, 2, 2)
            return _raster(np.hstack([ends.min(1) - REACH_M, ends.max(1) + REACH_M])), segments, owner
        shapes = np.array([area.shape for area in self.areas])
        polygons, region = shapely.get_parts(shapes, return_index=True)
        rings, polygon = shapely.get_rings(polygons, return_index=True)
        segments, ring = _segments(rings)
        first_segment = np.searchsorted(region[polygon[ring]], np.arange(len(self) + 1))
        directions = np.array(
            [(area.heading or 0, np.pi if area.heading is None else area.spread) for area in self.areas]
        )
        return _raster(shapely.bounds(shapes)), segments, first_segment, directions


def read_regions(path: Path) -> Regions:
    """The regions that `Regions.write` stored, such as a run's `regions.geojson`."""
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if document["format"] != FORMAT:
            raise InputError(f"{path} has format {document['format']}, but this roadcast reads format {FORMAT}")
        entries = [(shape(feature["geometry"]), feature["properties"]) for feature in document["features"]]
        return Regions(
            [known["name"] for _, known in entries],
            [Area(polygon, known["heading_rad"], known["spread_rad"]) for polygon, known in entries],
            [shapely.LineString(known["line"]) for _, known in entries if known["line"]],
        )
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"cannot read a run's regions from {path}: {error}") from None


def _segments(lines: Any) -> tuple[Floats, Ints]:
    """Rows of (x0, y0, x1, y1), and the line that each is part of."""
    points, owner = shapely.get_coordinates(lines, return_index=True)
    joined = (owner[:-1] == owner[1:]) & (points[:-1] != points[1:]).any(1)
    return np.hstack([points[:-1], points[1:]])[joined], owner[:-1][joined].astype(np.int64)


def _raster(boxes: Floats) -> _Cells:
    corner = boxes[:, :2].min(0)
    extent = boxes[:, 2:].max(0) - corner
    size = max(REACH_M, float(np.sqrt(extent.prod() / _MOST_CELLS)))
    columns, rows = (extent // size).astype(int) + 1
    low, high = (((part - corner) // size).astype(np.int64) for part in (boxes[:, :2], boxes[:, 2:]))
    width, height = (high - low + 1).T
    item = np.repeat(np.arange(len(boxes)), width * height)
    down, across = np.divmod(np.arange(len(item)) - np.searchsorted(item, item), width[item])
    cell = (low[item, 1] + down) * columns + low[item, 0] + across
    order = np.argsort(cell, kind="stable")
    starts = np.searchsorted(cell[order], np.arange(columns * rows + 1))
    return _Cells(float(corner[0]), float(corner[1]), size, int(columns), int(rows), starts, item[order])


@kernel
def _candidates(cells: _Cells, x: float, y: float) -> tuple[int, int]:
    column, row = (x - cells.left) / cells.size, (y - cells.bottom) / cells.size
    if not (0 <= column < cells.columns and 0 <= row < cells.rows):
        return 0, 0
    cell = int(row) * cells.columns + int(column)
    return cells.starts[cell], cells.starts[cell + 1]


@kernel
def _nearest_line(x: Floats, y: Floats, heading: Floats, cells: _Cells, segments: Floats, owner: Ints) -> Ints:
    found = np.full(len(x), -1)
    for i in range(len(x)):
        east, north, best = np.cos(heading[i]), np.sin(heading[i]), REACH_M**2
        first, last = _candidates(cells, x[i], y[i])
        for k in range(first, last):
            s = cells.items[k]
            dx, dy = segments[s, 2] - segments[s, 0], segments[s, 3] - segments[s, 1]
            squared, forward = dx * dx + dy * dy, east * dx + north * dy
            if forward > 0 and 4 * forward * forward > squared:  # within 60 degrees
                px, py = x[i] - segments[s, 0], y[i] - segments[s, 1]
                along = min(max((px * dx + py * dy) / squared, 0.0), 1.0)
                distance = (px - along * dx) ** 2 + (py - along * dy) ** 2
                if distance < best:
                    found[i], best = owner[s], distance
    return found


@kernel
def _first_polygon(
    x: Floats, y: Floats, heading: Floats, cells: _Cells, segments: Floats, first_segment: Ints, directions: Floats
) -> Ints:
    found = np.full(len(x), -1)
    for i in range(len(x)):
        first, last = _candidates(cells, x[i], y[i])
        for k in range(first, last):
            region, inside = cells.items[k], False
            for s in range(first_segment[region], first_segment[region + 1]):
                x0, y0, x1, y1 = segments[s, 0], segments[s, 1], segments[s, 2], segments[s, 3]
                if (y0 > y[i]) != (y1 > y[i]) and x[i] < x0 + (y[i] - y0) * (x1 - x0) / (y1 - y0):
                    inside = not inside
            if inside and np.cos(heading[i] - directions[region, 0]) >= np.cos(directions[region, 1]):
                found[i] = region
                break
    return found
