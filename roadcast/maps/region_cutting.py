"""Cutting a map into regions, and finding the roads that lead to one."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.ops import substring

from roadcast.base.errors import InputError
from roadcast.maps.area import Area, angle_between, from_compass
from roadcast.maps.geojson import read_geojson
from roadcast.maps.network import Network
from roadcast.maps.regions import Regions

MOST_REGIONS = 100_000
_STRAIGHT = math.radians(40)
_SPREAD = math.radians(60)  # wider than a stretch may bend, and narrower than a crossing street
_SLACK = 1.25
_ROADSIDE_M = 100.0


class _Piece(NamedTuple):
    edge: int
    part: int
    line: shapely.LineString
    heading: float


def grid(network: Network, size_m: float) -> Regions:
    """The squares of a grid that hold some road, named `column,row`."""
    roads = network.shape[_roads(network)]
    _check_count(shapely.length(roads).sum() / size_m)
    corner = np.array(network.bounds[:2]) - 10
    points = shapely.get_coordinates(shapely.segmentize(roads, size_m / 20))
    cells = np.unique(((points - corner) // size_m).astype(int), axis=0)
    boxes = [Area(shapely.box(*(corner + cell * size_m), *(corner + (cell + 1) * size_m))) for cell in cells]
    return Regions([f"{column},{row}" for column, row in cells], boxes)


def stretches(network: Network, size_m: float) -> Regions:
    """Fairly straight stretches of road in one direction, of up to about this length, named `first edge@part`.

    Long edges are divided, and short ones are joined where the road goes straight on.
    """
    roads = _roads(network)
    _check_count(network.length[roads].sum() / size_m)
    names, areas, lines = [], [], []
    for chain in _chains(network, roads):
        pieces = [piece for edge in chain for piece in _divide(network, edge, size_m)]
        junction: list[tuple[float, ...]] = []
        for group in _join(pieces, size_m):
            line = shapely.LineString(junction + [point for piece in group for point in piece.line.coords])
            junction = [line.coords[-1]]
            half_width = max(network.width[piece.edge] for piece in group) / 2 + 1
            names.append(f"{network.edge_ids[group[0].edge]}@{group[0].part}")
            areas.append(Area(line.buffer(half_width, quad_segs=2, cap_style="flat"), _chord(line), _SPREAD))
            lines.append(line)
    return Regions(names, areas, lines)


def from_geojson(network: Network, path: Path) -> Regions:
    """The user's polygons. A property `heading_deg`, clockwise from north, limits one to traffic going that way."""
    features = read_geojson(path, network)
    _check_count(len(features))
    names, areas, uses = [], [], Counter(feature.name for feature in features)
    for number, feature in enumerate(features, 1):
        if feature.shape.geom_type not in ("Polygon", "MultiPolygon") or not feature.shape.area:
            raise InputError(f"{path}, feature {number} is a {feature.shape.geom_type}, but a region must be a polygon")
        degrees = feature.properties.get("heading_deg")
        try:
            heading = None if degrees in (None, "") else float(from_compass(round(float(degrees), 6)))
        except (TypeError, ValueError):
            heading = math.nan
        if heading is not None and not math.isfinite(heading):
            raise InputError(f"{path}, feature {number}: heading_deg must be a number, not {degrees!r}")
        names.append(feature.name if feature.name and uses[feature.name] == 1 else f"{feature.name}#{number}")
        areas.append(Area(feature.shape, heading))
    if not any(network.spans(area) for area in areas):
        raise InputError(f"no region in {path} holds a road of this map. Are its coordinates longitude, then latitude?")
    return Regions(names, areas)


def approaches(network: Network, area: Area, distance_m: float) -> Area:
    """The area, and the roads on which it is at most this far ahead, with their roadsides."""
    edges = network.net.getEdges()
    queue = [(0.0, edge, spans[0][0]) for edge, spans in network.spans(area).items()]
    heapq.heapify(queue)
    reached, parts = set(), [area.shape]
    while queue:
        to_go, edge, end_m = heapq.heappop(queue)
        if edge in reached:
            continue
        reached.add(edge)
        start_m = max(end_m - (distance_m - to_go), 0.0)
        length = network.length[edge]
        parts.append(substring(network.shape[edge], start_m / length, end_m / length, normalized=True))
        if to_go + end_m < distance_m:
            for before in (network.edge_number[other.getID()] for other in edges[edge].getIncoming()):
                heapq.heappush(queue, (to_go + end_m, before, network.length[before]))
    return Area(shapely.union_all(shapely.buffer(shapely.simplify(parts, 5), _ROADSIDE_M, quad_segs=2)).simplify(5))


def _check_count(count: float) -> None:
    if count > MOST_REGIONS:
        raise InputError(f"monitor.regions would give {count:,.0f} regions, but the limit is {MOST_REGIONS:,}")


def _roads(network: Network) -> list[int]:
    motorised = (network.car_lanes > 0) | network.allows("bus") | network.allows("truck")
    roads: list[int] = np.flatnonzero(motorised if motorised.any() else ~motorised).tolist()
    return roads


def _chord(line: shapely.LineString) -> float:
    (x0, y0), (x1, y1) = line.coords[0], line.coords[-1]
    return math.atan2(y1 - y0, x1 - x0) % math.tau


def _chains(network: Network, roads: list[int]) -> Iterator[list[int]]:
    """Runs of edges, each followed by its straightest continuation with a like number of lanes."""
    edges, wanted = network.net.getEdges(), set(roads)
    leaving, entering = (network.pose(np.arange(len(edges)), along)[2] for along in (network.length, 0.0))
    links = [
        (turn + 0.1 * abs(network.car_lanes[edge] - network.car_lanes[after]), edge, after)
        for edge in roads
        for after in (network.edge_number[other.getID()] for other in edges[edge].getOutgoing())
        if after in wanted and (turn := float(angle_between(leaving[edge], entering[after]))) < _STRAIGHT
    ]
    following: dict[int, int] = {}
    continued = set()
    for _, edge, after in sorted(links):
        if edge not in following and after not in continued:
            following[edge] = after
            continued.add(after)
    # Chains with a beginning come first; what is then left are rings.
    for edge in sorted(roads, key=continued.__contains__):
        chain = []
        while edge in wanted:
            wanted.remove(edge)
            chain.append(edge)
            edge = following.get(edge, -1)
        if chain:
            yield chain


def _divide(network: Network, edge: int, size_m: float) -> list[_Piece]:
    line = network.shape[edge]
    east, north = np.diff(shapely.get_coordinates(line.simplify(2)), axis=0).T
    bend = np.ptp(np.unwrap(np.arctan2(north, east)))
    count = max(math.ceil(line.length / (size_m * _SLACK)), min(math.ceil(bend / _SPREAD), int(line.length / 20)), 1)
    parts: list[Any] = [substring(line, i / count, (i + 1) / count, normalized=True) for i in range(count)]
    return [_Piece(edge, number, part, _chord(part)) for number, part in enumerate(parts)]


def _join(pieces: list[_Piece], size_m: float) -> Iterator[list[_Piece]]:
    group, length = [pieces[0]], pieces[0].line.length
    for piece in pieces[1:]:
        length += piece.line.length
        if length > size_m * _SLACK or angle_between(group[0].heading, piece.heading) > _STRAIGHT:
            yield group
            group, length = [], piece.line.length
        group.append(piece)
    yield group
