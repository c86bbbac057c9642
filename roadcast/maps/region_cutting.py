"""Cutting a map into regions, and finding the roads that lead to one."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roadcast.base.arrays import Floats, Ints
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
_ROUNDING = 1e-9


class _Piece(NamedTuple):
    edge: int
    part: int
    points: list[list[float]]
    length_m: float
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
    pieces_of = _divide(network, roads, size_m)
    names, points, sizes, widths = [], [], [], []
    for chain in _chains(network, roads):
        junction: list[list[float]] = []
        for group in _join([piece for edge in chain for piece in pieces_of[edge]], size_m):
            line = junction + [point for piece in group for point in piece.points]
            junction = line[-1:]
            names.append(f"{network.edge_ids[group[0].edge]}@{group[0].part}")
            widths.append(max(network.width[piece.edge] for piece in group))
            points += line
            sizes.append(len(line))
    lines: Any = shapely.linestrings(points, indices=np.repeat(np.arange(len(sizes)), sizes))
    outlines = shapely.buffer(lines, np.array(widths) / 2 + 1, quad_segs=2, cap_style="flat")
    areas = [Area(outline, chord, _SPREAD) for outline, chord in zip(outlines, _chords(lines), strict=True)]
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
    reached: dict[int, tuple[float, float]] = {}
    while queue:
        to_go, edge, end_m = heapq.heappop(queue)
        if edge in reached:
            continue
        reached[edge] = max(end_m - (distance_m - to_go), 0.0), end_m
        if to_go + end_m < distance_m:
            for before in (network.edge_number[other.getID()] for other in edges[edge].getIncoming()):
                heapq.heappush(queue, (to_go + end_m, before, network.length[before]))
    start, end = np.array([*reached.values()]).reshape(-1, 2).T / network.length[list(reached)]
    parts = [area.shape, *_substrings(network.shape[list(reached)], start, end)]
    return Area(shapely.union_all(shapely.buffer(shapely.simplify(parts, 5), _ROADSIDE_M, quad_segs=2)).simplify(5))


def _check_count(count: float) -> None:
    if count > MOST_REGIONS:
        raise InputError(f"monitor.regions would give {count:,.0f} regions, but the limit is {MOST_REGIONS:,}")


def _roads(network: Network) -> list[int]:
    motorised = (network.car_lanes > 0) | network.allows("bus") | network.allows("truck")
    roads: list[int] = np.flatnonzero(motorised if motorised.any() else ~motorised).tolist()
    return roads


def _chords(lines: NDArray[Any]) -> list[float]:
    """The direction from each line's start to its end."""
    first, last = (shapely.get_coordinates(shapely.get_point(lines, end)) for end in (0, -1))
    return [math.atan2(north, east) % math.tau for east, north in (last - first).tolist()]


def _substrings(lines: NDArray[Any], start: Floats, end: Floats) -> NDArray[Any]:
    """The part of each line between two shares of its length. Shapely's `substring` takes one line at a time."""
    points, owner = shapely.get_coordinates(lines, return_index=True)
    along = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T) * (np.diff(owner, prepend=0) == 0))
    share = (along - along[owner.searchsorted(owner)]) / shapely.length(lines)[owner]
    inner = (share > start[owner] + _ROUNDING) & (share < end[owner] - _ROUNDING)
    first, last = (shapely.line_interpolate_point(lines, at, normalized=True) for at in (start, end))
    points = np.vstack([shapely.get_coordinates(first), points[inner], shapely.get_coordinates(last)])
    owner = np.concatenate([np.arange(len(lines)), owner[inner], np.arange(len(lines))])
    order = np.argsort(owner, kind="stable")
    return np.asarray(shapely.linestrings(points[order], indices=owner[order]) if len(lines) else lines)


def _chains(network: Network, roads: list[int]) -> Iterator[list[int]]:
    """Runs of edges, each followed by its straightest continuation with a like number of lanes."""
    edges, wanted = network.net.getEdges(), set(roads)
    leaving, entering = (network.pose(np.arange(len(edges)), along)[2] for along in (network.length, 0.0))
    pairs = [(edge, network.edge_number[other.getID()]) for edge in roads for other in edges[edge].getOutgoing()]
    origin, target = np.array([pair for pair in pairs if pair[1] in wanted], int).reshape(-1, 2).T
    turn = angle_between(leaving[origin], entering[target])
    misfit = turn + 0.1 * np.abs(network.car_lanes[origin] - network.car_lanes[target])
    links = zip(*(values[turn < _STRAIGHT].tolist() for values in (misfit, origin, target)), strict=True)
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


def _divide(network: Network, roads: list[int], size_m: float) -> dict[int, list[_Piece]]:
    """Each edge in equal pieces, none of them too long or too bent."""
    length_m = shapely.length(network.shape[roads])
    for_bends = np.minimum(np.ceil(_bends(network.shape[roads]) / _SPREAD), length_m // 20)
    counts: Ints = np.maximum(np.ceil(length_m / (size_m * _SLACK)), for_bends).clip(min=1).astype(np.int64)
    edges, count = np.repeat(roads, counts), np.repeat(counts, counts)
    part = np.arange(len(edges)) - edges.searchsorted(edges)
    lines = _substrings(network.shape[edges], part / count, (part + 1) / count)
    points = iter(shapely.get_coordinates(lines).tolist())
    courses = (list(islice(points, size)) for size in shapely.get_num_points(lines).tolist())
    pieces = defaultdict(list)
    for piece in map(_Piece, edges.tolist(), part.tolist(), courses, shapely.length(lines).tolist(), _chords(lines)):
        pieces[piece.edge].append(piece)
    return pieces


def _bends(lines: NDArray[Any]) -> Floats:
    """The range of each line's directions."""
    points, owner = shapely.get_coordinates(shapely.simplify(lines, 2), return_index=True)
    joined = owner[1:] == owner[:-1]
    east, north = np.diff(points, axis=0)[joined].T
    heading, first = np.unwrap(np.arctan2(north, east)), owner[1:][joined].searchsorted(np.arange(len(lines)))
    bends: Floats = np.maximum.reduceat(heading, first) - np.minimum.reduceat(heading, first)
    return bends


def _join(pieces: list[_Piece], size_m: float) -> Iterator[list[_Piece]]:
    group, length = [pieces[0]], pieces[0].length_m
    for piece in pieces[1:]:
        length += piece.length_m
        if length > size_m * _SLACK or abs(math.remainder(group[0].heading - piece.heading, math.tau)) > _STRAIGHT:
            yield group
            group, length = [], piece.length_m
        group.append(piece)
    yield group
