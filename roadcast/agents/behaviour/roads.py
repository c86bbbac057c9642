"""A road network as terrain: a place is an edge, and a move is a turn onto the next edge and the drive along it."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike

from roadcast.agents.behaviour.terrain import Demonstration, Terrain, feature_table
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError
from roadcast.maps.network import Network
from roadcast.maps.routing import Router
from roadcast.maps.xml_files import xml_elements

_MINOR_BELOW = 9.0  # m/s: 30 km/h and 20 mph
_MINOR_TYPES = ("residential", "living_street", "service", "track")


class Turns:
    """What a feature is computed from. Each array has an entry for each turn."""

    def __init__(self, network: Network, origin: Ints, target: Ints) -> None:
        self.network, self.origin, self.target = network, origin, target
        edges = network.net.getEdges()
        self.links = [edges[a].getOutgoing()[edges[b]][0] for a, b in zip(origin, target, strict=True)]
        """sumolib's connections."""
        self.length_m, self.speed_limit = network.length[target], np.maximum(network.speed_limit[target], 0.1)
        self.direction = np.array([link.getDirection().lower() for link in self.links], str)


def _minor_road_km(turns: Turns) -> Floats:
    named = [any(kind in (link.getTo().getType() or "") for kind in _MINOR_TYPES) for link in turns.links]
    return np.asarray(turns.length_m / 1000 * (np.array(named, bool) | (turns.speed_limit < _MINOR_BELOW)))


type RoadFeatures = Mapping[str, Callable[[Turns], ArrayLike]]

ROAD_FEATURES: RoadFeatures = {
    "time_s": lambda turns: turns.length_m / turns.speed_limit,
    "length_km": lambda turns: turns.length_m / 1000,
    "minor_road_km": _minor_road_km,
    "signal": lambda turns: [bool(link.getTLSID()) for link in turns.links],
    "left_turn": lambda turns: turns.direction == "l",
    "right_turn": lambda turns: turns.direction == "r",
    "u_turn": lambda turns: turns.direction == "t",
}


class Roads:
    def __init__(
        self, network: Network, features: RoadFeatures = ROAD_FEATURES, vehicle_class: str = "passenger"
    ) -> None:
        self.network, self.names = network, tuple(features)
        turns = Turns(network, *Router(network, vehicle_class).turns)
        shapes = [shapely.get_coordinates(line) for line in network.shape]
        self.terrain = Terrain(turns.origin, turns.target, turns.length_m, shapes)
        self.features = feature_table(features, turns, len(turns.origin))

    def journey(self, edges: Ints) -> Demonstration:
        self.terrain.moves(edges)
        return Demonstration(self.terrain, self.names, self.features, edges)

    def read_routes(self, path: Path) -> Iterator[Demonstration]:
        """The vehicles' routes in a SUMO route file, or SUMO's `--vehroute-output`. Round trips are left out, and so
        are routes with a turn that this class of vehicle may not take."""
        named: dict[str, str] = {}
        for element in xml_elements(path):
            if element.tag == "route" and "id" in element.attrib:
                named[element.attrib["id"]] = element.get("edges", "")
            elif element.tag in ("vehicle", "flow"):
                driven = [route.get("edges", "") for route in element.iter("route")]
                names = (driven[-1] if driven else named.get(element.get("route", ""), "")).split()
                if unknown := [name for name in names if name not in self.network.edge_number]:
                    raise InputError(
                        f"{path} has the edge {unknown[0]!r}, which {self.network.path.name} does not have"
                    )
                edges = np.array([self.network.edge_number[name] for name in names], np.int64)
                if len(edges) > 1 and edges[-1] not in edges[:-1] and self.terrain.allows(edges):
                    yield self.journey(edges)
