"""The courses through each junction, where they meet and who gives way, read from any SUMO network.

A place on a course is in metres from its stop line: negative on the approach, positive on and after the junction.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roadcast.base.arrays import kernel
from roadcast.maps.network import Network
from roadcast.maps.xml_files import xml_elements

type Records = NDArray[Any]
type Record = Any

APPROACH_M, EXIT_M = 150.0, 30.0
"""How far a course is drawn before its stop line and after the junction."""
TOUCHING_M = 2.0
"""Cars whose centre lines are nearer than this touch."""
_MOTOR_CLASSES = {"passenger", "bus", "truck", "taxi", "delivery", "coach", "motorcycle", "private", "emergency"}


class Control(IntEnum):
    PRIORITY = 0
    GIVE_WAY = 1
    """Also right-before-left, and a slip road."""
    STOP = 2
    ALL_WAY_STOP = 3
    ZIPPER = 4
    SIGNAL = 5


class Turn(IntEnum):
    STRAIGHT = 0
    LEFT = 1
    RIGHT = 2


class Light(IntEnum):
    NONE = 0
    GREEN = 1
    GIVE_WAY = 2
    """Green without priority, or a signal that is off and blinks."""
    STOP = 3
    """Stop, then go: a right turn on red."""
    YELLOW = 4
    RED = 5


_CONTROLS = {"M": Control.PRIORITY, "s": Control.STOP, "w": Control.ALL_WAY_STOP, "Z": Control.ZIPPER}
_TURNS = {"s": Turn.STRAIGHT, "l": Turn.LEFT, "L": Turn.LEFT, "t": Turn.LEFT, "r": Turn.RIGHT, "R": Turn.RIGHT}


def record_type(**fields: str) -> np.dtype[np.void]:
    """A structured type from keywords such as `f8="x y"`."""
    return np.dtype([(name, kind) for kind, names in fields.items() for name in names.split()], align=True)


JUNCTION = record_type(f8="x y radius_m", i8="first last")
"""Its courses are `first` to `last`, the latter excluded; those from one edge lie together."""
COURSE = record_type(
    f8="length_m wait_m turn_speed", i8="junction from_edge to_edge to_lane turn control first last conflicts"
)
"""`wait_m` is where to give way: the line, or a place inside the junction. `first` and `last` bound its points."""
POINT = record_type(f8="x y along_m length_m cos sin heading")
"""The start of a straight piece of a course."""
CONFLICT = record_type(f8="enter_m leave_m", b1="meets merges yields")
"""Where one course is within touch of another, and whether it must give way to it."""


class Junctions(NamedTuple):
    """Only the junctions at which courses of motor vehicles meet."""

    junctions: Records
    courses: Records
    points: Records
    conflicts: Records
    """That of course a with course b is at `a.conflicts + b`."""
    ids: list[str]
    signals: list[tuple[int, str, int]]
    """For each signalled course: its number, SUMO's id of the signal, and its place in that signal's state."""
    movements: dict[tuple[int, int], int]
    """The first course from one edge to the next."""


@dataclass
class _Lane:
    shape: list[tuple[float, ...]]
    speed: float
    for_motors: bool


class _Plan:
    """The parts of a network file that `Network` leaves out."""

    def __init__(self, network: Network) -> None:
        self.lanes: dict[str, _Lane] = {}
        self.nodes: list[tuple[dict[str, str], list[dict[str, str]]]] = []
        self.links: dict[str, list[dict[str, str]]] = defaultdict(list)
        self.feeders: dict[str, list[tuple[str, dict[str, str]]]] = defaultdict(list)
        for element in xml_elements(network.path):
            given = dict(element.attrib)
            if element.tag == "lane":
                allowed = set(given.get("allow", "all").split())
                for_motors = allowed & {"all", *_MOTOR_CLASSES} and given.get("disallow") != "all"
                shape = [tuple(map(float, point.split(",")[:2])) for point in given["shape"].split()]
                self.lanes[given["id"]] = _Lane(shape, float(given["speed"]), bool(for_motors))
            elif element.tag == "junction" and given.get("type") != "internal":
                self.nodes.append((given, [dict(request.attrib) for request in element.iter("request")]))
            elif element.tag == "connection":
                lane = f"{given['from']}_{given['fromLane']}"
                given["target"] = f"{given['to']}_{given['toLane']}"
                self.links[lane].append(given)
                if not lane.startswith(":"):
                    self.feeders[given["target"]].append((lane, given))

    def inside(self, link: dict[str, str]) -> list[_Lane]:
        lanes = []
        while "via" in link:
            lanes.append(self.lanes[link["via"]])
            link = next(iter(self.links[link["via"]]), {})
        return lanes

    def approach(self, lane: str) -> list[tuple[float, ...]]:
        """A short lane is drawn on backwards, along the straightest lanes that lead to it."""
        shape, seen = self.lanes[lane].shape, {lane}
        while _length(shape) < APPROACH_M:
            feeders = [pair for pair in self.feeders[lane] if pair[1]["dir"] not in "tT" and pair[0] not in seen]
            if not feeders:
                break
            lane, link = min(feeders, key=lambda pair: "sLRlr".find(pair[1]["dir"]) % 6)
            seen.add(lane)
            shape = [*self.lanes[lane].shape, *(point for part in self.inside(link) for point in part.shape), *shape]
        return shape


def _length(shape: list[tuple[float, ...]]) -> float:
    return sum(map(math.dist, shape, shape[1:]))


def read_junctions(network: Network) -> Junctions:
    plan = _Plan(network)
    junctions: list[tuple[Any, ...]] = []
    courses: list[tuple[Any, ...]] = []
    points, conflicts = [np.zeros(0, POINT)], [np.zeros(0, CONFLICT)]
    ids, signals, movements = [], [], dict[tuple[int, int], int]()
    lane_numbers = {name: number for number, name in enumerate(plan.lanes)}
    point_count = conflict_count = 0
    for node, requests in plan.nodes:
        ways = _ways_through(plan, node, requests)
        table = _conflicts(ways, requests)
        if not table["meets"].any():
            continue
        first = len(courses)
        for place, way in enumerate(ways):
            link, inside = way.link, plan.inside(way.link)
            edges = network.edge_number[link["from"]], network.edge_number[link["to"]]
            control = Control.SIGNAL if "tl" in link else _CONTROLS.get(link["state"], Control.GIVE_WAY)
            if control == Control.SIGNAL:
                signals.append((len(courses), link["tl"], int(link["linkIndex"])))
            movements.setdefault(edges, len(courses))
            points.append(_pieces(plan.approach(way.lane), way.line, plan.lanes[link["target"]].shape))
            wait_m = _length(inside[0].shape) if len(inside) > 1 else 0.0
            speed = min(lane.speed for lane in inside or [plan.lanes[link["target"]]])
            ends = (*edges, lane_numbers[link["target"]], _TURNS.get(link["dir"], Turn.RIGHT), control)
            places = (point_count, point_count + len(points[-1]), conflict_count + place * len(ways) - first)
            courses.append((way.line.length, wait_m, speed, len(junctions), *ends, *places))
            point_count += len(points[-1])
        corners = shapely.get_coordinates([way.line for way in ways])
        centre = corners.mean(axis=0)
        junctions.append((*centre, np.hypot(*(corners - centre).T).max(), first, len(courses)))
        conflicts.append(table.ravel())
        conflict_count += table.size
        ids.append(node["id"])
    arrays = np.array(junctions, JUNCTION), np.array(courses, COURSE), np.concatenate(points), np.concatenate(conflicts)
    return Junctions(*arrays, ids, signals, movements)


class _Way(NamedTuple):
    request: int
    lane: str
    link: dict[str, str]
    line: shapely.LineString


def _ways_through(plan: _Plan, node: dict[str, str], requests: list[dict[str, str]]) -> list[_Way]:
    """SUMO numbers a junction's links by incoming lane, and leaves out those that lead to a walking area."""
    incoming = [lane for lane in node.get("incLanes", "").split() if not lane.startswith(":")]
    links = [(lane, link) for lane in incoming for link in plan.links[lane] if not link["to"].startswith(":")]
    ways = []
    for request, (lane, link) in enumerate(links[: len(requests)]):
        before, after = plan.lanes[lane], plan.lanes[link["target"]]
        if before.for_motors and after.for_motors:
            shape = [before.shape[-1], *(point for part in plan.inside(link) for point in part.shape), after.shape[0]]
            ways.append(_Way(request, lane, link, shapely.LineString(shape)))
    return ways


def _conflicts(ways: list[_Way], requests: list[dict[str, str]]) -> Records:
    def says(kind: str, one: int, other: int) -> bool:
        return requests[ways[one].request][kind][-1 - ways[other].request] == "1"

    table = np.zeros((len(ways), len(ways)), CONFLICT)
    pairs = [
        (a, b)
        for a, b in combinations(range(len(ways)), 2)
        if ways[a].lane != ways[b].lane and (says("foes", a, b) or says("foes", b, a))
    ]
    if not pairs:
        return table
    one, other = np.array([*pairs, *((b, a) for a, b in pairs)]).T
    lines = np.array([way.line for way in ways])
    near, pair = shapely.get_coordinates(
        shapely.intersection(lines[one], shapely.buffer(lines, TOUCHING_M)[other]), return_index=True
    )
    along = np.nan_to_num(shapely.line_locate_point(lines[one[pair]], shapely.points(near)))
    enter, leave = np.full(len(one), np.inf), np.full(len(one), -np.inf)
    np.minimum.at(enter, pair, along)
    np.maximum.at(leave, pair, along)
    for a, b, enter_m, leave_m in zip(one, other, enter, leave, strict=True):
        merges = ways[a].link["target"] == ways[b].link["target"]
        touches = enter_m < np.inf
        table[a, b] = (
            enter_m if touches else 0.0,
            max(leave_m, 0.0),
            touches or merges,
            merges,
            says("response", a, b),
        )
    table["meets"] &= table["meets"].T
    return table


def _pieces(approach: list[tuple[float, ...]], inside: shapely.LineString, out: list[tuple[float, ...]]) -> Records:
    corners = np.array([*approach, *inside.coords, *out])
    steps = np.diff(corners, axis=0)
    lengths = np.hypot(*steps.T)
    along = np.cumsum(lengths) - lengths - _length(approach)
    kept = (lengths > 1e-6) & (along + lengths > -APPROACH_M) & (along < inside.length + EXIT_M)
    pieces = np.zeros(kept.sum(), POINT)
    pieces["x"], pieces["y"] = corners[:-1][kept].T
    pieces["along_m"], pieces["length_m"] = along[kept], lengths[kept]
    pieces["cos"], pieces["sin"] = steps[kept].T / lengths[kept]
    pieces["heading"] = np.arctan2(pieces["sin"], pieces["cos"])
    return pieces


@kernel
def locate(points: Records, course: Record, x: float, y: float) -> tuple[float, float]:
    """The nearest place on a course, and the distance from it."""
    place, least = 0.0, np.inf
    for i in range(course.first, course.last):
        piece = points[i]
        dx, dy = x - piece.x, y - piece.y
        along = min(max(dx * piece.cos + dy * piece.sin, 0.0), piece.length_m)
        squared = (dx - along * piece.cos) ** 2 + (dy - along * piece.sin) ** 2
        if squared < least:
            place, least = piece.along_m + along, squared
    return place, math.sqrt(least)


@kernel
def point_at(points: Records, course: Record, along_m: float) -> tuple[float, float]:
    """Beyond its ends, a course goes straight on."""
    i = course.first
    while i + 1 < course.last and points[i + 1].along_m <= along_m:
        i += 1
    piece = points[i]
    return piece.x + (along_m - piece.along_m) * piece.cos, piece.y + (along_m - piece.along_m) * piece.sin


@kernel
def body_at(points: Records, course: Record, front_m: float, length: float) -> tuple[float, float, float, float]:
    """The front bumper's x and y, and the cosine and sine of the heading, of a body with both ends on a course."""
    x, y = point_at(points, course, front_m)
    back_x, back_y = point_at(points, course, front_m - length)
    chord = max(math.hypot(x - back_x, y - back_y), 1e-9)
    return x, y, (x - back_x) / chord, (y - back_y) / chord
