"""How users name a place on the map, and what it means there."""

import difflib
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import shapely
from pydantic import Field, model_validator
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, NonNegative, Settings
from roadcast.maps.area import Area, angle_between, from_compass
from roadcast.maps.geojson import read_geojson
from roadcast.maps.network import Network

SNAP_M = 50.0
"""How far from a road a point may be and still name a spot on it."""

Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]


class Spot(NamedTuple):
    edge: int
    along_m: float
    lane: int


class Place(Settings):
    """One of: `x` and `y`, `lon` and `lat`, `polygon`, `polygon_lon_lat`, `edge`, `edges` or `geojson`."""

    x: Metres | None = None
    """A point in map metres, as netedit and sumo-gui show them."""
    y: Metres | None = None
    """Goes with `x`."""
    lon: Longitude | None = None
    """A point in degrees east (WGS 84). The map needs a projection."""
    lat: Latitude | None = None
    """Goes with `lon`."""
    radius_m: float = Field(default=100.0, gt=0, le=1e6)
    """The area around a point, or around the points and lines of a GeoJSON file. Our assumption."""
    polygon: Annotated[tuple[tuple[Metres, Metres], ...], Field(min_length=3)] | None = None
    """Corners as [x, y] in map metres."""
    polygon_lon_lat: Annotated[tuple[tuple[Longitude, Latitude], ...], Field(min_length=3)] | None = None
    """Corners as [longitude, latitude]."""
    edge: str | None = None
    """SUMO's id of an edge. It covers that direction of travel only."""
    edges: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """Several edges in the order of travel, with the junctions between them."""
    from_m: NonNegative | None = None
    """Where the place begins along the first edge; by default at its start. An object stands here."""
    to_m: NonNegative | None = None
    """Where the place ends along the last edge; by default at its end."""
    lane: int | None = Field(default=None, ge=0)
    """One lane only; 0 is at the kerb. By default an area has all lanes, and an object takes the first for cars."""
    geojson: InputPath | None = None
    """A GeoJSON file. The place is all its shapes together."""
    heading: float | None = Field(default=None, ge=-360, le=360)
    """Only traffic within 90 degrees of this compass bearing: 0 is north and 90 east."""

    @model_validator(mode="after")
    def _is_given_one_way(self) -> Self:
        for first, second in (("x", "y"), ("lon", "lat")):
            if (getattr(self, first) is None) != (getattr(self, second) is None):
                raise ValueError(f"{first} and {second} go together")
        ways = ("x", "lon", "polygon", "polygon_lon_lat", "edge", "edges", "geojson")
        given = [way for way in ways if getattr(self, way) is not None]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"a place needs one of x and y, lon and lat, {', '.join(ways[2:])}{found}")
        if not self._edge_ids and (self.from_m is not None or self.to_m is not None):
            raise ValueError("from_m and to_m need an edge")
        return self

    @property
    def _edge_ids(self) -> tuple[str, ...]:
        return self.edges or (() if self.edge is None else (self.edge,))

    def __str__(self) -> str:
        given = self.model_dump(mode="json", exclude_defaults=True)
        return ", ".join(f"{key} {value}" for key, value in given.items())[:200]

    def area(self, network: Network) -> Area:
        """The part of the map that is meant. It holds some road, in its direction."""
        if self._edge_ids:
            area = self._along_edges(network)
        else:
            if self.lane is not None:
                raise InputError(f"the area at {self} can keep to one lane only if it is given by edge")
            parts = shapely.get_parts(self._shape(network))
            area = Area(shapely.union_all([p if p.area > 0 else p.buffer(self.radius_m) for p in parts]), self._facing)
        # One lane's area may miss the middle of its edge, by which spans are found.
        if self.lane is None and not network.spans(area):
            if network.spans(Area(area.shape)):
                raise InputError(f"no road at {self} runs in that direction")
            raise off_the_map(f"the place at {self}", network)
        return area

    def spot(self, network: Network) -> Spot:
        """Where an object stands: at `from_m`, else mid-way along the first edge, or on the nearest road for cars."""
        if self._edge_ids:
            edge, start, end = self._stretches(network)[0]
            along_m = (start + end) / 2 if self.from_m is None else start
        else:
            edge, along_m = self._nearest_road(network)
        lanes = self._lanes(network, edge)
        lane = next((lane for lane in lanes if lane.allows("passenger")), lanes[0])
        return Spot(edge, along_m, lane.getIndex())

    def point(self, network: Network) -> tuple[float, float]:
        """The middle of the place in map metres, on the road or off it. For an edge it is the spot."""
        if self._edge_ids:
            spot = self.spot(network)
            x, y, _ = network.pose([spot.edge], [spot.along_m])
            return float(x[0]), float(y[0])
        middle = self._shape(network).centroid
        return middle.x, middle.y

    @property
    def _facing(self) -> float | None:
        return None if self.heading is None else float(from_compass(self.heading))

    def _shape(self, network: Network) -> BaseGeometry:
        if self.geojson:
            return shapely.union_all([feature.shape for feature in read_geojson(self.geojson, network)])
        points = np.array(self.polygon or self.polygon_lon_lat or [(self.x, self.y)], float)
        if self.lon is not None:
            points = np.array([(self.lon, self.lat)], float)
        if self.lon is not None or self.polygon_lon_lat:
            points = np.column_stack(network.from_lon_lat(*points.T))
        if not np.isfinite(points).all():
            raise off_the_map(f"the place at {self}", network)
        if len(points) == 1:
            return shapely.Point(points[0])
        return shapely.make_valid(shapely.Polygon(points), method="structure")

    def _nearest_road(self, network: Network) -> tuple[int, float]:
        shape = self._shape(network)
        near = np.sort(network.tree.query(shape, predicate="dwithin", distance=SNAP_M))
        near = near[network.car_lanes[near] > 0]
        if not len(near):
            raise off_the_map(f"the place at {self}", network)
        lines = network.shape[near]
        along_m = shapely.line_locate_point(lines, shape.centroid, normalized=True) * network.length[near]
        facing = Area(shape, self._facing).faces(network.pose(near, along_m)[2])
        if not facing.any():
            raise InputError(f"no road at {self} runs in that direction")
        best = np.where(facing, shapely.distance(lines, shape.centroid), np.inf).argmin()
        return int(near[best]), float(along_m[best])

    def _stretches(self, network: Network) -> list[tuple[int, float, float]]:
        stretches = []
        for order, name in enumerate(self._edge_ids, 1):
            if name not in network.edge_number:
                alike = difflib.get_close_matches(name, network.edge_ids, 3)
                hint = f". The nearest ids are {', '.join(map(repr, alike))}" if alike else ""
                raise InputError(f"the map has no edge {name!r}{hint}")
            edge = network.edge_number[name]
            length = float(network.length[edge])
            start = self.from_m if order == 1 and self.from_m is not None else 0.0
            end = self.to_m if order == len(self._edge_ids) and self.to_m is not None else length
            # A metre's grace, as people round the length that netedit shows.
            if start >= length or end > length + 1:
                raise InputError(f"{max(start, end):g} m is off the end of edge {name!r}, which is {length:g} m long")
            if start >= end:
                raise InputError(f"to_m must be beyond from_m on edge {name!r}")
            stretches.append((edge, start, min(end, length)))
        return stretches

    def _lanes(self, network: Network, edge: int) -> list[Any]:
        lanes: list[Any] = network.net.getEdge(network.edge_ids[edge]).getLanes()
        if self.lane is not None and self.lane >= len(lanes):
            raise InputError(f"edge {network.edge_ids[edge]!r} has lanes 0 to {len(lanes) - 1}, but no {self.lane}")
        return lanes if self.lane is None else [lanes[self.lane]]

    def _along_edges(self, network: Network) -> Area:
        strips, bearings = [], []
        previous, previous_end = None, np.empty((0, 2))
        for edge, start, end in self._stretches(network):
            line, width = network.shape[edge], network.width[edge]
            if self.lane is not None:
                (lane,) = self._lanes(network, edge)
                line, width = shapely.LineString(lane.getShape()), lane.getWidth()
            line = substring(line, start / network.length[edge], end / network.length[edge], normalized=True)
            points = shapely.get_coordinates(line)
            road = network.net.getEdge(network.edge_ids[edge])
            if previous in road.getIncoming():
                points = np.vstack([previous_end, points])
            previous, previous_end = road, points[-2:]
            strips.append(shapely.LineString(points).buffer(width / 2, cap_style="flat"))
            east, north = np.diff(shapely.get_coordinates(line), axis=0).T
            bearings.append(np.arctan2(north, east)[np.hypot(east, north) > 0])
        shape = shapely.union_all(strips)
        if self.heading is not None:
            return Area(shape, self._facing)
        # The outline leaves out the opposite lanes; the direction leaves out the roads that cross over or under.
        directions = np.concatenate(bearings)
        middle = float(np.angle(np.exp(1j * directions).sum()) % (2 * np.pi))
        spread = float(angle_between(directions, middle).max()) + np.pi / 4
        return Area(shape, middle, spread) if spread < np.pi else Area(shape)


def off_the_map(what: str, network: Network) -> InputError:
    """The error for something that is near no road. It says where the roads are."""
    left, bottom, right, top = network.bounds
    extent = f"x {left:z.0f} to {right:.0f} and y {bottom:z.0f} to {top:.0f} m"
    if network.is_geographic:
        (west, east), (south, north) = network.to_lon_lat([left, right], [bottom, top])
        extent += f" (longitude {west:.4f} to {east:.4f}, latitude {south:.4f} to {north:.4f})"
    return InputError(f"{what} is off the map's roads, which lie within {extent}")
