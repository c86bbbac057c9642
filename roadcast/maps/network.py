"""The road network as arrays. Every agent may read it: it is the map that a vehicle carries."""

from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from xml.parsers import expat

import numpy as np
import shapely
import sumolib
from numpy.typing import ArrayLike, NDArray

from roadcast.base.arrays import Bools, Floats, Ints
from roadcast.base.errors import InputError
from roadcast.maps.area import Area
from roadcast.maps.xml_files import open_xml

type Spans = dict[int, list[tuple[float, float]]]
"""For each edge number, stretches as (from, to) in metres along the edge."""


class Network:
    """Ordinary edges, numbered in file order. The lanes inside junctions are left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.net: Any = _read(path)
            """sumolib's view of the same file, for detail that has no array here."""
        except (expat.ExpatError, OSError, EOFError, KeyError, ValueError) as error:
            raise InputError(f"{path} is not a readable SUMO network: {error}") from None
        edges = self.net.getEdges()
        if not edges:
            raise InputError(f"{path} has no roads")
        self.edge_ids: list[str] = [edge.getID() for edge in edges]
        self.edge_number = {name: number for number, name in enumerate(self.edge_ids)}
        self.length: Floats = np.array([edge.getLength() for edge in edges])
        self.speed_limit: Floats = np.array([max(lane.getSpeed() for lane in edge.getLanes()) for edge in edges])
        self.width: Floats = np.array([sum(lane.getWidth() for lane in edge.getLanes()) for edge in edges])
        self.car_lanes: Ints = np.array([sum(lane.allows("passenger") for lane in edge.getLanes()) for edge in edges])
        self.shape: NDArray[Any] = _centre_lines(edges)
        """The middle of each edge's lanes, as a Shapely line in the direction of travel."""
        self.tree = shapely.STRtree(self.shape)
        left, bottom, right, top = shapely.total_bounds(self.shape).tolist()
        self.bounds: tuple[float, float, float, float] = (left, bottom, right, top)
        self._spans: WeakKeyDictionary[Area, Spans] = WeakKeyDictionary()

    def allows(self, vehicle_class: str) -> Bools:
        return np.array([edge.allows(vehicle_class) for edge in self.net.getEdges()])

    def pose(self, edges: ArrayLike, along_m: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The x, y and heading at SUMO's positions along edges. SUMO's lengths need not match the drawn lines."""
        numbers = np.asarray(edges, np.int64)
        lines, share = self.shape[numbers], np.asarray(along_m) / self.length[numbers]
        before, here, after = (
            shapely.get_coordinates(shapely.line_interpolate_point(lines, np.clip(share + d, 0, 1), normalized=True))
            for d in (-1e-3, 0.0, 1e-3)
        )
        east, north = (after - before).T
        return here[:, 0], here[:, 1], np.arctan2(north, east) % (2 * np.pi)

    def spans(self, area: Area) -> Spans:
        """The stretches of road inside an area, in the area's direction."""
        if area not in self._spans:
            near = np.sort(self.tree.query(area.shape, predicate="intersects"))
            pieces, owner = shapely.get_parts(shapely.intersection(self.shape[near], area.shape), return_index=True)
            lines = shapely.length(pieces) > 0
            pieces, edges = pieces[lines], near[owner[lines]]
            ends = [
                shapely.line_locate_point(self.shape[edges], shapely.get_point(pieces, end), normalized=True)
                for end in (0, -1)
            ]
            start, end = np.sort(ends, axis=0) * self.length[edges]
            wanted = area.faces(self.pose(edges, (start + end) / 2)[2])
            found: Spans = {}
            for edge, low, high in sorted(zip(*(a[wanted].tolist() for a in (edges, start, end)), strict=True)):
                found.setdefault(edge, []).append((low, high))
            self._spans[area] = found
        return self._spans[area]

    @property
    def is_geographic(self) -> bool:
        return bool(self.net._location.get("projParameter", "!") not in ("!", "-", "."))

    def from_lon_lat(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Floats, Floats]:
        x, y = self._projection(np.asarray(lon, float), np.asarray(lat, float))
        east, north = self.net.getLocationOffset()
        return x + east, y + north

    def to_lon_lat(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        east, north = self.net.getLocationOffset()
        lon, lat = self._projection(np.subtract(x, east), np.subtract(y, north), inverse=True)
        return lon, lat

    @cached_property
    def _projection(self) -> Any:
        import pyproj

        if not self.is_geographic:
            raise InputError(f"{self.path.name} has no geographic projection, so places on it must be in metres")
        return pyproj.Proj(self.net._location["projParameter"])


def _read(path: Path) -> Any:
    """sumolib's reader, driven by expat itself: the SAX layer between them would take a third of the time."""
    reader, parser = sumolib.net.NetReader(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = reader.startElement, reader.endElement
    with open_xml(path) as file:
        parser.ParseFile(file)
    return reader.getNet()


def _centre_lines(edges: list[Any]) -> NDArray[Any]:
    lines = []
    for edge in edges:
        shapes = [lane.getShape() for lane in edge.getLanes()]
        points = shapes[len(shapes) // 2]
        if len(shapes) % 2 == 0:
            points = [_mean(across) for across in zip(*shapes, strict=False)]
        # A line without length has no direction and no positions along it.
        lines.append(points if len(set(points)) > 1 else [points[0], (points[0][0] + 0.01, points[0][1])])
    numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return np.asarray(shapely.linestrings([point for line in lines for point in line], indices=numbers))


def _mean(points: tuple[tuple[float, float], ...]) -> tuple[float, float]:
    east = north = 0.0
    for x, y in points:
        east, north = east + x, north + y
    return east / len(points), north / len(points)
