"""Fastest routes on our own graph. Asking SUMO for a route would change its traffic."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from roadcast.base.arrays import Floats, Ints
from roadcast.maps.network import Network


class Router:
    """The turns that one SUMO vehicle class may take."""

    def __init__(self, network: Network, vehicle_class: str) -> None:
        turns = [
            (number, network.edge_number[following.getID()])
            for number, edge in enumerate(network.net.getEdges())
            for following, links in edge.getOutgoing().items()
            if any(
                link.getFromLane().allows(vehicle_class)
                and link.getToLane().allows(vehicle_class)
                and link.allows(vehicle_class)
                for link in links
            )
        ]
        origin, target = np.array(turns, np.int32).reshape(-1, 2).T
        self._graph = csr_array((np.ones(len(turns)), (origin, target)), shape=(len(network.edge_ids),) * 2)

    @property
    def turns(self) -> tuple[Ints, Ints]:
        """The edge that each turn leaves and the edge that it enters, sorted."""
        counts = np.diff(self._graph.indptr)
        return np.repeat(np.arange(len(counts)), counts), self._graph.indices.astype(np.int64)

    def route(self, waypoints: Sequence[int], cost: Floats, turn_cost: Floats | float = 0.0) -> list[int] | None:
        """The cheapest edges through the waypoints, given the cost of entering each edge and of each of `turns`.

        None if they are cut off.
        """
        self._graph.data = cost[self._graph.indices] + turn_cost
        route = [waypoints[0]]
        for origin, target in pairwise(waypoints):
            total, previous = dijkstra(self._graph, indices=origin, return_predecessors=True)
            if np.isinf(total[target]):
                return None
            leg = []
            while target != origin:
                leg.append(target)
                target = int(previous[target])
            route += reversed(leg)
        return route
